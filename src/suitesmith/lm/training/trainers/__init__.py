"""The trainers. `mlx` and `trl` each have `run(job)`, which resumes from the job's last save."""

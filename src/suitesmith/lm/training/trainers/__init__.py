"""Each module has `run(job)`, which trains on from where the job last stopped."""

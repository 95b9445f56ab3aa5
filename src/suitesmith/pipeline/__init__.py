"""The only package that knows of DVC and Hydra: settings, file layout and what stages share."""

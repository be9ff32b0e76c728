"""Training the context network: `python -m bgsub_app.training --help`. Only `descent` needs PyTorch."""

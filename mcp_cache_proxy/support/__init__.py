"""What every other folder uses: the platform, units, limits, tokens and the worker."""

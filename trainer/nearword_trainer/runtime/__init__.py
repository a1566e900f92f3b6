"""What every training job uses: settings, threads, checkpoints and timing."""

"""Match equity: what each score is worth, how that is measured, and where the measurements are kept."""

"""What the timelines for editors share: which frames of which original go where."""

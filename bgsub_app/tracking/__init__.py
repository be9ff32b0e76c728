"""From masks to tracks: regions, the step from frame to frame, the learned judgements, and hindsight."""

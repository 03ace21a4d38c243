"""Which joint plays which humanoid role."""

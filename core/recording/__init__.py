"""Records transforms as they change, and plays recordings back."""

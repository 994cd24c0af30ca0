"""What German and Spanish prose states of a particular person."""

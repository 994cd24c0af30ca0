"""The runnable chain and the stages it composes."""

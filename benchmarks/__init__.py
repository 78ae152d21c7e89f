"""Speed and accuracy, each measured by one command."""

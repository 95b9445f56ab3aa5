"""Which of the cases that were found to keep, and making each as simple as it can be."""

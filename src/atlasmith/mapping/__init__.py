"""Map new studies onto a finished atlas."""

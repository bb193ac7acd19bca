"""Settings: how they are declared, checked, read and saved."""

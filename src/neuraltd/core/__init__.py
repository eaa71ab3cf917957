"""The science, as plain numpy. The engine compiles these same functions."""

"""The speed of profport's own commands on very large inputs."""

"""What the drivers share: asking which tests hold, running the others, and recording them."""

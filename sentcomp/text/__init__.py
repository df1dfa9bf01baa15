"""Text in and out: tokens with offsets, parses, and output cut from the original string."""

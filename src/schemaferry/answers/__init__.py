"""What a model wrote: finding it in a response, parsing it, and saying what is wrong with it."""

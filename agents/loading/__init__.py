"""A spelling is parsed once into a spec, and a spec makes an agent."""

"""All that runs a user's own code: their file and its neighbours, their agent, their network, and its errors."""

"""Who occurs with whom, and where: from linked names to tables, networks and maps."""

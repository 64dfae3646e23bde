"""What the scripts of project.yml share: their variables, and skipping finished steps."""

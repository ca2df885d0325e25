"""What an audit shows, as data: who is worse off, by how much, and how surely. `reporting` puts it into words."""

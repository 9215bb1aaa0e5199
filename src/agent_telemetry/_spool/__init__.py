"""What is behind `Spool`: a store on disk, and the sender that empties it."""

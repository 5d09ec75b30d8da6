"""What people look at: the HTML report, and scripts for structure viewers."""

"""What a language model is asked, and how much of its reply is believed."""

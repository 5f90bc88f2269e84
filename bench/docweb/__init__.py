"""An offline web of real documentation sites, with labelled questions and topics."""

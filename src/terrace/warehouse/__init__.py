"""What is stored: Delta tables, the state beside each one, and the audit trail. No JVM is needed here."""

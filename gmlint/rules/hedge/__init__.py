"""Rules for what added comments and documents admit, claim or leak."""

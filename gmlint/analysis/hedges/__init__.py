"""Analysis for the `hedge` rules, which read added comments and documents."""

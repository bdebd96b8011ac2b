"""The plan graph, the ledger of jobs, and the one database that holds them."""

"""Ways to find a proof. A strategy only proposes; the judge decides."""

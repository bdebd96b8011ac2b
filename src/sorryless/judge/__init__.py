"""The verdict. Everything else in Sorryless only proposes; `docs/judge.md` has the guarantees."""

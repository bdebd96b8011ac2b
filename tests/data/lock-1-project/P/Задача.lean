theorem unread : 8 = 8 := sorry

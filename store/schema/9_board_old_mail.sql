-- Takes back the notes that migration 6 mailed to an agent which had called since they were posted.
-- An agent that has been sent any mail keeps the rest, which is known to be unread.
DELETE FROM board_mail AS mail
WHERE state = 'new' AND agent <> 'human'
AND (SELECT created FROM board_notes WHERE board = mail.board AND seq = mail.note)
    < (SELECT MAX(seen) FROM board_agents WHERE board = mail.board AND agent = mail.agent)
AND (board, agent) NOT IN (SELECT board, agent FROM board_mail WHERE state <> 'new');

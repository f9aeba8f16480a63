INSERT INTO questd_history_layout VALUES (1, 'FIRSTSTORE', 0, 1, TRUE);
INSERT INTO questd_history VALUES ('玩家', '01a4008859fa0000000007000000', 'transition', '2027-03-01 10:00:00.250', 1001, 1, '2027-03-01', 1, 1, 'complete', 'active', 'claimable', NULL, NULL, NULL, NULL, NULL);
INSERT INTO questd_quest_states VALUES ('玩家', 1001, 1, '2027-03-01', 'active', '{"1":"claimable"}', '2027-03-01 10:00:00.250', 1803895200250);
INSERT INTO questd_history_erased VALUES ('283bb9deef02e6843abfb538efa1eca7', 'FIRSTSTORE', 9, 1803895200000, TRUE);

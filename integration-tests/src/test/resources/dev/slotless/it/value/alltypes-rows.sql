insert into alltypes(id,c_bool,c_i2,c_i4,c_i8,c_f4,c_f8,c_num_s,c_num,c_money,c_ch,c_vc,c_txt,c_d,c_ts,c_tstz,c_t,c_ttz,c_iv,c_uuid,c_bytea,c_json,c_jsonb,c_xml,c_a_int,c_a_txt,c_a_num,c_a_uuid,c_a_tstz,c_a_jsonb,c_a_enum,c_enum,c_dom,c_comp,c_r_int,c_r_tstz,c_mr_int,c_inet,c_cidr,c_mac,c_bit1,c_bit10,c_vbit,c_point,c_tsv,c_big) values (1,
  true, 1, 2, 3, 1.1, 0.1, 12345.67, 123456789012345678901234567890.1234500, '1234.56', 'ab', 'héllo 日本 😀', E'a"b\\c\nd', '2024-02-29', '2024-02-29 12:34:56.123456', '2024-02-29 12:34:56.123456+05:30', '12:34:56.123456', '12:34:56.123456+05:30', '1 year 2 months 3 days 04:05:06.789', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '\x00ff10', '{"b": 1,  "a": [1.0]}', '{"b": 1, "a": [1.0]}', '<a>1</a>', '{1,NULL,3}', '{a,"b,c",NULL,"NULL"}', '{1.50,2.25}', '{a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11}', '{"2024-02-29 12:34:56+00"}', array['{"a":1}'::jsonb], '{sad,ok}', 'happy', 5, '(1,x)', '[1,10)', '[2024-01-01 00:00+00,)', '{[1,3),[5,7)}', '192.0.2.1/24', '192.0.2.0/24', '08:00:2b:01:02:03', B'1', B'0010100101', B'00101', '(1.5,2)', 'a:1 b:2', (select string_agg(md5(g::text),'') from generate_series(1,400) g));
insert into alltypes(id,c_bool,c_i2,c_i4,c_i8,c_f4,c_f8,c_num_s,c_num,c_money,c_ch,c_vc,c_txt,c_d,c_ts,c_tstz,c_t,c_ttz,c_iv,c_bytea,c_json,c_jsonb,c_a_int,c_a_txt,c_r_int,c_inet,c_bit1,c_bit10,c_vbit) values (2,
  false, -32768, -2147483648, 9223372036854775807, 'NaN', 'NaN', 'NaN', 'NaN', '-92233720368547758.08', '', '', 'NULL', 'infinity', 'infinity', 'infinity', '24:00:00', '00:00:00-08', '-1 month', '', 'null', 'null', '{}', '{}', 'empty', '2001:db8::1', B'0', B'0000000000', B'');
insert into alltypes(id,c_f4,c_f8,c_num_s,c_num,c_money,c_d,c_ts,c_tstz,c_iv,c_a_int,c_a_txt) values (3,
  'Infinity', '-Infinity', -0.01, 'Infinity', '-1.25', '-infinity', '-infinity', '-infinity', '00:00:01.5', '{{1,2},{3,4}}', '{{a,b},{c,d}}');
insert into alltypes(id,c_d,c_ts,c_tstz,c_a_int) values (4,
  '0044-03-15 BC', '0044-03-15 12:00:00 BC', '0044-03-15 12:00:00+00 BC', '[0:1]={7,8}');
insert into alltypes(id,c_d,c_ts,c_tstz) values (5,
  '1582-10-10', '1500-01-01 00:00:00', '12345-01-01 00:00:00+00');
insert into alltypes(id) values (6);

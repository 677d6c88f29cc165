BEGIN TRANSACTION;
CREATE TABLE albums (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	parts JSON NOT NULL, 
	text TEXT NOT NULL, 
	files JSON NOT NULL, 
	is_heard BOOLEAN NOT NULL, 
	input_id INTEGER, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_albums_bot_channel_principal_key UNIQUE (bot, channel, principal, "key")
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0003');
CREATE TABLE articles (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	collection TEXT NOT NULL, 
	name TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	source TEXT NOT NULL, 
	stamp TEXT NOT NULL, 
	problem TEXT NOT NULL, 
	outside_content BOOLEAN NOT NULL, 
	written_at DATETIME NOT NULL
);
INSERT INTO "articles" VALUES(1,'desk','person:mem:olga','mem:olga','notes','boats','saved','','','',0,'2030-01-07 12:00:00.000000');
CREATE TABLE blocks (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	blocked_by TEXT NOT NULL, 
	CONSTRAINT pk_blocks PRIMARY KEY (id), 
	CONSTRAINT uq_blocks_bot_principal UNIQUE (bot, principal)
);
CREATE TABLE budgets (
	id TEXT NOT NULL, 
	model_requests INTEGER NOT NULL, 
	handoffs INTEGER NOT NULL, 
	bot_messages INTEGER NOT NULL, 
	told_of JSON NOT NULL, 
	outside_content BOOLEAN NOT NULL, 
	follow_ups INTEGER, 
	file_schedule TEXT NOT NULL, graph_nodes INTEGER DEFAULT '500' NOT NULL, retried_after INTEGER DEFAULT '0' NOT NULL, 
	CONSTRAINT pk_budgets PRIMARY KEY (id)
);
INSERT INTO "budgets" VALUES('5nvch8jatassyn',48,3,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('f22jhp4ur8f7z5',50,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('rqmpay2uv8qqqq',50,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('7ny6zxqf4acx6p',47,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('2bmgpypnpjrz3u',49,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('7qxf9w7d4ggmyb',499,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('jeud7hqvs3756n',48,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('7qg4b9yjpgpgw8',48,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('5ad5v2gfb3hxcn',48,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('4hc7ghf2g945yh',48,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('pwzvd8frtjjte8',48,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('7zg6b9as9medpv',48,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('arm4z3qjmtcehr',49,4,8,'[]',0,NULL,'',498,0);
INSERT INTO "budgets" VALUES('cy39w3tdrkxf89',50,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('cajxv346cs87nu',499,4,8,'[]',0,NULL,'',500,0);
INSERT INTO "budgets" VALUES('d8kksbcpz6te7t',50,4,8,'[]',1,20,'trigger:builds',500,0);
INSERT INTO "budgets" VALUES('eqntwrdvsfy6zy',499,4,8,'["model_requests", "handoffs", "bot_messages", "graph_nodes"]',1,0,'trigger:builds',500,0);
CREATE TABLE calls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	input_id INTEGER NOT NULL, 
	entry_id INTEGER, 
	by_hand BOOLEAN NOT NULL, 
	agent TEXT NOT NULL, 
	name TEXT NOT NULL, 
	arguments TEXT NOT NULL, 
	permission TEXT, 
	cleared JSON NOT NULL, 
	state TEXT NOT NULL, 
	result TEXT NOT NULL, 
	is_error BOOLEAN NOT NULL
, images JSON DEFAULT '[]' NOT NULL, tool TEXT DEFAULT '' NOT NULL, verdict TEXT, started_at DATETIME, ended_at DATETIME);
INSERT INTO "calls" VALUES(1,'tqqyecqs7t3bsz',1,2,0,'desk','system__switch_to_agent','{"agent_id": "billing", "prompt": "Wants a refund"}','read','[]','done','The chat now belongs to billing.',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(2,'dzne2zv3422b39',3,6,0,'desk','files__write_file','{"path": "/notes.md", "content": "Bl\u00e5b\u00e6r"}','write','[]','done','Saved /notes.md.',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(3,'dzne2zv3422b39',3,7,0,'desk','bot__schedule','{"action": "create", "text": "Tea time", "every": "1h"}','write','[]','done','Scheduled `u4pq3g` (`every 1h`): next due Mon 2030-01-07 22:00 Asia/Tokyo. The person has been told so.',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(4,'kemdzw5ax9awye',4,10,0,'desk','kit__poke','{}',NULL,'[]','waiting','',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(5,'ygmbdvss',5,12,0,'desk','workspace_ext__sleep','{"seconds": 5400}','read','[]','waiting','',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(6,'ew6w3uswgvkajp',6,14,0,'desk','toolset_create','{"name": "kept", "fields": {"tools": ["hash"]}}','write','[]','done','Created the toolset ''kept'' (database, version 1).',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(7,'ew6w3uswgvkajp',7,17,0,'desk','jar__swap','{"value": "old"}','write','[]','done','None 321-nekot',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(8,'ew6w3uswgvkajp',8,20,0,'desk','memory__memory','{"action": "apply", "target": "user", "operations": [{"op": "add", "text": "Prefers tea."}]}','write','[]','done','Saved, for this person only.',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(9,'ew6w3uswgvkajp',9,23,0,'desk','memory__knowledge','{"action": "save", "page": "boats", "text": "The ferry leaves at half past two."}','write','[]','done','Saved boats (in notes), for this person only. It can be queried now.',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(10,'ew6w3uswgvkajp',10,26,0,'desk','skill_manage','{"action": "create", "name": "brew", "description": "Making tea.", "body": "Steep for four minutes."}','write','[]','done','Saved the skill brew, for this person only.',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(11,'ejjc5fbwxweawd',11,29,0,'desk','tasks__task_create','{"title": "Water the plants"}','write','[]','done','{"id":1,"title":"Water the plants","notes":"","status":"open","created_at":"2030-01-07T12:00:00Z","updated_at":"2030-01-07T12:00:00Z"}',0,'[]','tasks__task_create','allow','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "calls" VALUES(12,'ejjc5fbwxweawd',12,32,0,'desk','work__invoke_workflow','{"id": "order"}','read','[]','waiting','',0,'[]','work__invoke_workflow','allow','2030-01-07 12:00:00.000000',NULL);
INSERT INTO "calls" VALUES(13,'ffw6yetnbw6ppt',13,NULL,1,'desk','misc__calculate','{"expression": "6 * 7"}','read','[]','done','42',0,'[]','misc__calculate','allow','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "calls" VALUES(14,'95fgrqgqh46qpp',14,NULL,1,'desk','system__ask_user','{"prompt": "Which colour?"}',NULL,'[]','waiting','',0,'[]','',NULL,NULL,NULL);
INSERT INTO "calls" VALUES(15,'j4ng4u2f',15,34,0,'desk','workspace_ext__watch_files','{"globs": ["*.csv"]}','read','[]','waiting','',0,'[]','workspace_ext__watch_files','allow','2030-01-07 12:00:00.000000',NULL);
INSERT INTO "calls" VALUES(16,'ufrmxdxk',16,36,0,'desk','workspace_ext__sleep','{"seconds": 7200}','read','[]','waiting','',0,'[]','workspace_ext__sleep','allow','2030-01-07 12:00:00.000000',NULL);
CREATE TABLE checkpoints (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	value TEXT NOT NULL, 
	CONSTRAINT uq_checkpoints_bot_channel_key UNIQUE (bot, channel, "key")
);
CREATE TABLE coding_sessions (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	machine TEXT NOT NULL, 
	directory TEXT NOT NULL, 
	handle TEXT NOT NULL, 
	used_at DATETIME NOT NULL, 
	CONSTRAINT pk_coding_sessions PRIMARY KEY (id)
);
INSERT INTO "coding_sessions" VALUES('c2d3e4','desk','person:mem:nia','laptop','shop','h1','2030-01-07 12:00:00.000000');
CREATE TABLE conversations (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	surface TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	home TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	direct BOOLEAN NOT NULL, 
	audience TEXT NOT NULL, 
	root_id TEXT NOT NULL, 
	parent_id TEXT, 
	serving TEXT, 
	started_by TEXT, 
	status TEXT NOT NULL, 
	result TEXT NOT NULL, 
	epoch INTEGER NOT NULL, 
	history_after INTEGER NOT NULL, 
	began_after INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, summary TEXT DEFAULT '' NOT NULL, pinned INTEGER, token_scale DOUBLE, picks JSON DEFAULT '[]' NOT NULL, room_agent TEXT DEFAULT '' NOT NULL, silenced BOOLEAN DEFAULT 0 NOT NULL, reports_to TEXT, cause TEXT, fence JSON DEFAULT '[]' NOT NULL, modelless BOOLEAN DEFAULT 0 NOT NULL, workspace_id TEXT, offered TEXT DEFAULT '' NOT NULL, active_at DATETIME, 
	CONSTRAINT pk_conversations PRIMARY KEY (id), 
	CONSTRAINT uq_conversations_home_channel_room_thread_key UNIQUE (home, channel, room, thread, "key")
);
INSERT INTO "conversations" VALUES('tqqyecqs7t3bsz','chat','chat','desk','billing','desk','mem','max','','',1,'person:mem:max','tqqyecqs7t3bsz',NULL,NULL,'mem:max','open','',2,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'[]',0,NULL,'',NULL);
INSERT INTO "conversations" VALUES('ew6w3uswgvkajp','chat','chat','desk','desk','desk','mem','olga','','',1,'person:mem:olga','ew6w3uswgvkajp',NULL,NULL,'mem:olga','open','',5,24,0,'2030-01-07 12:00:00.000000','The conversation went on for a while.',NULL,NULL,'[]','',0,NULL,NULL,'[]',0,NULL,'',NULL);
INSERT INTO "conversations" VALUES('dzne2zv3422b39','chat','chat','desk','desk','desk','mem','sam','','',1,'person:mem:sam','dzne2zv3422b39',NULL,NULL,'mem:sam','open','',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'[]',0,NULL,'',NULL);
INSERT INTO "conversations" VALUES('kemdzw5ax9awye','chat','chat','desk','desk','desk','mem','mia','','',1,'person:mem:mia','kemdzw5ax9awye',NULL,NULL,'mem:mia','open','',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'[]',0,NULL,'',NULL);
INSERT INTO "conversations" VALUES('ygmbdvss','session','session','desk','desk','desk','unattended','ygmbdvss','','ygmbdvss',1,'person:local','ygmbdvss',NULL,NULL,'local','open','',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'[]',0,NULL,'',NULL);
INSERT INTO "conversations" VALUES('ejjc5fbwxweawd','chat','chat','desk','desk','desk','mem','nia','','',1,'person:mem:nia','ejjc5fbwxweawd',NULL,NULL,'mem:nia','open','',2,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'[]',0,NULL,'1c005e5c','2030-01-07 12:00:00.000000');
INSERT INTO "conversations" VALUES('ffw6yetnbw6ppt','child','chat','desk','desk','desk','mem','nia','','ffw6yetnbw6ppt',1,'person:mem:nia','ejjc5fbwxweawd','ejjc5fbwxweawd',NULL,'mem:nia','done','42',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'["bot__browser", "bot__code", "bot__schedule", "files__delete_file", "files__edit_file", "files__list_files", "files__read_file", "files__search_files", "files__send_file", "files__write_file", "kit__poke", "misc__calculate", "misc__get_datetime", "misc__hash", "misc__inform_user", "misc__uuid_v4", "system__ask_user", "system__call_tool", "system__invoke_agent", "system__list_toolset_tools", "tasks__task_create", "tasks__task_list", "tasks__task_update", "tasks__timer_cancel", "tasks__timer_list", "tasks__timer_set", "work__delegate", "work__invoke_workflow", "work__local_agent", "work__platform_action", "work__run_python", "work__task_complete"]',1,NULL,'','2030-01-07 12:00:00.000000');
INSERT INTO "conversations" VALUES('95fgrqgqh46qpp','child','chat','desk','desk','desk','mem','nia','','95fgrqgqh46qpp',1,'person:mem:nia','ejjc5fbwxweawd','ejjc5fbwxweawd','cy2uyf','mem:nia','open','',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,NULL,'["bot__browser", "bot__code", "bot__schedule", "files__delete_file", "files__edit_file", "files__list_files", "files__read_file", "files__search_files", "files__send_file", "files__write_file", "kit__poke", "misc__calculate", "misc__get_datetime", "misc__hash", "misc__inform_user", "misc__uuid_v4", "system__ask_user", "system__call_tool", "system__invoke_agent", "system__list_toolset_tools", "tasks__task_create", "tasks__task_list", "tasks__task_update", "tasks__timer_cancel", "tasks__timer_list", "tasks__timer_set", "work__delegate", "work__invoke_workflow", "work__local_agent", "work__platform_action", "work__run_python", "work__task_complete"]',1,NULL,'','2030-01-07 12:00:00.000000');
INSERT INTO "conversations" VALUES('j4ng4u2f','session','session','desk','desk','desk','unattended','j4ng4u2f','','j4ng4u2f',1,'person:local','j4ng4u2f',NULL,NULL,'local','open','',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,NULL,'cy39w3tdrkxf89','[]',0,'y8mx3qq26q','79f528ef','2030-01-07 12:00:00.000000');
INSERT INTO "conversations" VALUES('ufrmxdxk','session','session','desk','desk','desk','mem','olga','','ufrmxdxk',1,'person:mem:olga','ufrmxdxk',NULL,NULL,'bot:desk','open','',1,0,0,'2030-01-07 12:00:00.000000','',NULL,NULL,'[]','',0,'ew6w3uswgvkajp','d8kksbcpz6te7t','[]',0,'rushjm2rr9','a07045aa','2030-01-07 12:00:00.000000');
CREATE TABLE credentials (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	name TEXT NOT NULL, 
	sealed BLOB NOT NULL, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT uq_credentials_name UNIQUE (name)
);
INSERT INTO "credentials" VALUES(1,'JAR_TOKEN',X'67414141414142724C356B4B6B69376D4575322D517A357A72306C4977614D6554466B6D2D512D463151344F4C637937427A786B3467415832717050453259417A5A7737334366565A523271523152467A784D5962574949462D6141443532456F673D3D','2030-01-07 12:00:00.000000');
CREATE TABLE dues (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	channel TEXT NOT NULL, 
	CONSTRAINT uq_dues_kind_subject UNIQUE (kind, subject)
);
INSERT INTO "dues" VALUES(1,'tidy','','2030-01-07 13:00:00.000000','');
INSERT INTO "dues" VALUES(2,'trigger','a629wg577dhsm6','2030-01-07 13:00:00.000000','mem');
INSERT INTO "dues" VALUES(3,'wait','wqud2s','2030-01-08 12:00:00.000000','mem');
INSERT INTO "dues" VALUES(4,'wait','ddfh57','2030-01-07 13:30:00.000000','unattended');
INSERT INTO "dues" VALUES(5,'look','8umaqs','2030-01-07 12:00:01.000000','unattended');
INSERT INTO "dues" VALUES(6,'wait','t5rf7t','2030-01-07 14:00:00.000000','mem');
CREATE TABLE edits (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	root_id TEXT NOT NULL, 
	budget_id TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	whole BOOLEAN NOT NULL, 
	"before" TEXT NOT NULL, 
	"after" TEXT, 
	running_at DOUBLE NOT NULL, 
	created_at DATETIME NOT NULL
);
CREATE TABLE entries (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	input_id INTEGER, 
	agent TEXT NOT NULL, 
	message JSON NOT NULL, 
	hidden BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "entries" VALUES(1,'tqqyecqs7t3bsz',1,'desk','{"kind": "prompt", "text": "I want a refund", "stamp": "[Max (mem:max), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(2,'tqqyecqs7t3bsz',1,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_1", "name": "system__switch_to_agent", "arguments": "{\"agent_id\": \"billing\", \"prompt\": \"Wants a refund\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(3,'tqqyecqs7t3bsz',2,'billing','{"kind": "prompt", "text": "Wants a refund", "stamp": "[Handoff note from the agent desk, not the person''s words. The chat is yours now, Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(4,'tqqyecqs7t3bsz',2,'billing','{"kind": "reply", "parts": [{"kind": "text", "text": "Billing here", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(5,'dzne2zv3422b39',3,'desk','{"kind": "prompt", "text": "note this and remind me", "stamp": "[Sam (mem:sam), Mon 2030-01-07 21:00 Asia/Tokyo]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(6,'dzne2zv3422b39',3,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_2", "name": "files__write_file", "arguments": "{\"path\": \"/notes.md\", \"content\": \"Bl\\u00e5b\\u00e6r\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(7,'dzne2zv3422b39',3,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_3", "name": "bot__schedule", "arguments": "{\"action\": \"create\", \"text\": \"Tea time\", \"every\": \"1h\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(8,'dzne2zv3422b39',3,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "Done", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(9,'kemdzw5ax9awye',4,'desk','{"kind": "prompt", "text": "poke", "stamp": "[Mia (mem:mia), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(10,'kemdzw5ax9awye',4,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_4", "name": "kit__poke", "arguments": "{}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(11,'ygmbdvss',5,'desk','{"kind": "prompt", "text": "Rest", "stamp": "[Operator (local), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(12,'ygmbdvss',5,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_5", "name": "workspace_ext__sleep", "arguments": "{\"seconds\": 5400}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(13,'ew6w3uswgvkajp',6,'desk','{"text": "Step 0", "kind": "prompt", "stamp": "[Olga (mem:olga), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(14,'ew6w3uswgvkajp',6,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_1", "name": "toolset_create", "arguments": "{\"name\": \"kept\", \"fields\": {\"tools\": [\"hash\"]}}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(15,'ew6w3uswgvkajp',6,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "Done.", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(16,'ew6w3uswgvkajp',7,'desk','{"text": "Step 1", "kind": "prompt", "stamp": "[Olga (mem:olga), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(17,'ew6w3uswgvkajp',7,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_2", "name": "jar__swap", "arguments": "{\"value\": \"old\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(18,'ew6w3uswgvkajp',7,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "Done.", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(19,'ew6w3uswgvkajp',8,'desk','{"text": "Step 2", "kind": "prompt", "stamp": "[Olga (mem:olga), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(20,'ew6w3uswgvkajp',8,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_3", "name": "memory__memory", "arguments": "{\"action\": \"apply\", \"target\": \"user\", \"operations\": [{\"op\": \"add\", \"text\": \"Prefers tea.\"}]}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(21,'ew6w3uswgvkajp',8,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "Done.", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(22,'ew6w3uswgvkajp',9,'desk','{"text": "Step 3", "kind": "prompt", "stamp": "[Olga (mem:olga), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(23,'ew6w3uswgvkajp',9,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_4", "name": "memory__knowledge", "arguments": "{\"action\": \"save\", \"page\": \"boats\", \"text\": \"The ferry leaves at half past two.\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(24,'ew6w3uswgvkajp',9,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "Done.", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(25,'ew6w3uswgvkajp',10,'desk','{"text": "Step 4", "kind": "prompt", "stamp": "[Olga (mem:olga), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(26,'ew6w3uswgvkajp',10,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_5", "name": "skill_manage", "arguments": "{\"action\": \"create\", \"name\": \"brew\", \"description\": \"Making tea.\", \"body\": \"Steep for four minutes.\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(27,'ew6w3uswgvkajp',10,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "Done.", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(28,'ejjc5fbwxweawd',11,'desk','{"text": "note a task", "kind": "prompt", "stamp": "[Nia (mem:nia), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(29,'ejjc5fbwxweawd',11,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_1", "name": "tasks__task_create", "arguments": "{\"title\": \"Water the plants\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(30,'ejjc5fbwxweawd',11,'desk','{"kind": "reply", "parts": [{"kind": "text", "text": "You said: [Nia (mem:nia), Mon 2030-01-07 12:00 UTC]\nnote a task", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(31,'ejjc5fbwxweawd',12,'desk','{"text": "order some", "kind": "prompt", "stamp": "[Nia (mem:nia), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(32,'ejjc5fbwxweawd',12,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_2", "name": "work__invoke_workflow", "arguments": "{\"id\": \"order\"}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(33,'j4ng4u2f',15,'desk','{"text": "Watch for orders", "kind": "prompt", "stamp": "[Operator (local), Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(34,'j4ng4u2f',15,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_3", "name": "workspace_ext__watch_files", "arguments": "{\"globs\": [\"*.csv\"]}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(35,'ufrmxdxk',16,'desk','{"text": "Repair build 1", "kind": "prompt", "stamp": "[Trigger builds, not a person''s message, Mon 2030-01-07 12:00 UTC]"}',0,'2030-01-07 12:00:00.000000');
INSERT INTO "entries" VALUES(36,'ufrmxdxk',16,'desk','{"kind": "reply", "parts": [{"kind": "call", "id": "call_4", "name": "workspace_ext__sleep", "arguments": "{\"seconds\": 7200}", "opaque": {}}], "model": "scripted:model", "opaque": {}}',0,'2030-01-07 12:00:00.000000');
CREATE TABLE errands (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	thread TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	wait_id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	contact TEXT NOT NULL, 
	text TEXT NOT NULL, 
	onward INTEGER NOT NULL, 
	state TEXT NOT NULL, 
	node TEXT NOT NULL, 
	context TEXT NOT NULL, 
	task TEXT NOT NULL, 
	heard JSON NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "errands" VALUES(1,'e1','ejjc5fbwxweawd','','desk','supplier','Any paint?',4,'done','','c2','','[]','2030-01-07 12:00:00.000000');
CREATE TABLE escalations (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "escalations" VALUES(1,'desk','mem:nia','2030-01-07 12:00:00.000000');
CREATE TABLE events (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	node TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	conversation_id TEXT, 
	audience TEXT NOT NULL, 
	details JSON NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "events" VALUES(1,'channel.ready','7cmtew6w64a7b4','desk',NULL,'','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(2,'due.set','7cmtew6w64a7b4','',NULL,'','{"of": "tidy"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(3,'conversation.started','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(4,'input.added','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(5,'turn.started','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"input": 1, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(6,'model.replied','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(7,'call.started','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"call": 1, "tool": "system__switch_to_agent", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(8,'agent.switched','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"agent": "billing", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(9,'input.added','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"origin": "handoff", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(10,'call.finished','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"call": 1, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(11,'turn.ended','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"input": 1, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(12,'turn.started','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"input": 2, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(13,'model.replied','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(14,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "max", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(15,'turn.ended','7cmtew6w64a7b4','desk','tqqyecqs7t3bsz','person:mem:max','{"input": 2, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(16,'pairing.requested','7cmtew6w64a7b4','desk',NULL,'','{"principal": "mem:sam", "code": "h8pv62tb"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(17,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "sam", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(18,'conversation.started','7cmtew6w64a7b4','desk','ew6w3uswgvkajp','person:mem:olga','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(19,'pairing.approved','7cmtew6w64a7b4','desk',NULL,'','{"principal": "mem:sam"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(20,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "sam", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(21,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(22,'conversation.started','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(23,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "sam", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(24,'input.added','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(25,'turn.started','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"input": 3, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(26,'model.replied','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(27,'call.started','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"call": 2, "tool": "files__write_file", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(28,'call.finished','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"call": 2, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(29,'model.replied','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(30,'call.started','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"call": 3, "tool": "bot__schedule", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(31,'due.set','7cmtew6w64a7b4','',NULL,'','{"of": "trigger"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(32,'schedule.created','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"schedule": "u4pq3g", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(33,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "sam", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(34,'call.finished','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"call": 3, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(35,'model.replied','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(36,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "sam", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(37,'turn.ended','7cmtew6w64a7b4','desk','dzne2zv3422b39','person:mem:sam','{"input": 3, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(38,'conversation.started','7cmtew6w64a7b4','desk','kemdzw5ax9awye','person:mem:mia','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(39,'input.added','7cmtew6w64a7b4','desk','kemdzw5ax9awye','person:mem:mia','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(40,'turn.started','7cmtew6w64a7b4','desk','kemdzw5ax9awye','person:mem:mia','{"input": 4, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(41,'model.replied','7cmtew6w64a7b4','desk','kemdzw5ax9awye','person:mem:mia','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(42,'due.set','7cmtew6w64a7b4','',NULL,'','{"of": "wait"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(43,'wait.opened','7cmtew6w64a7b4','desk','kemdzw5ax9awye','person:mem:mia','{"wait": "wqud2s", "of": "approval", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(44,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(45,'post.added','7cmtew6w64a7b4','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "mia", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(46,'turn.ended','7cmtew6w64a7b4','desk','kemdzw5ax9awye','person:mem:mia','{"input": 4, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(47,'conversation.started','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(48,'input.added','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"origin": "person", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(49,'turn.started','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"input": 5, "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(50,'model.replied','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"model": "scripted:model", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(51,'call.started','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"call": 5, "tool": "workspace_ext__sleep", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(52,'due.set','7cmtew6w64a7b4','',NULL,'','{"of": "wait"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(53,'wait.opened','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"wait": "ddfh57", "of": "sleep", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(54,'turn.ended','7cmtew6w64a7b4','desk','ygmbdvss','person:local','{"input": 5, "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(55,'channel.ready','zea9mt4t7ara2s','desk',NULL,'','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(56,'channel.ready','62unqvvqvf442d','desk',NULL,'','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(57,'input.added','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(58,'turn.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 6, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(59,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(60,'call.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 6, "tool": "system__toolset_create", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(61,'resource.created','62unqvvqvf442d','',NULL,'','{"of": "toolset", "name": "kept", "by": "mem:olga"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(62,'call.finished','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 6, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(63,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(64,'post.added','62unqvvqvf442d','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(65,'turn.ended','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 6, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(66,'input.added','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(67,'turn.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 7, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(68,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(69,'call.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 7, "tool": "jar__swap", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(70,'call.finished','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 7, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(71,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(72,'post.added','62unqvvqvf442d','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(73,'turn.ended','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 7, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(74,'input.added','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(75,'turn.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 8, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(76,'conversation.compacted','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"through": 18, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(77,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(78,'call.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 8, "tool": "memory__memory", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(79,'call.finished','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 8, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(80,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(81,'post.added','62unqvvqvf442d','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(82,'turn.ended','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 8, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(83,'input.added','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(84,'turn.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 9, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(85,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(86,'call.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 9, "tool": "memory__knowledge", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(87,'call.finished','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 9, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(88,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(89,'post.added','62unqvvqvf442d','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(90,'turn.ended','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 9, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(91,'input.added','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(92,'turn.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 10, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(93,'conversation.compacted','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"through": 24, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(94,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(95,'call.started','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 10, "tool": "skills__skill_manage", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(96,'call.finished','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"call": 10, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(97,'model.replied','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(98,'post.added','62unqvvqvf442d','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "olga", "thread": ""}}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(99,'turn.ended','62unqvvqvf442d','desk','ew6w3uswgvkajp','person:mem:olga','{"input": 10, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(100,'channel.ready','g9436ke4wuedqj','desk',NULL,'','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(101,'conversation.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(102,'input.added','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(103,'turn.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"input": 11, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(104,'model.replied','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(105,'call.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"call": 11, "tool": "tasks__task_create", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(106,'task.created','g9436ke4wuedqj','desk',NULL,'','{"task": 1, "principal": "mem:nia"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(107,'call.finished','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"call": 11, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(108,'model.replied','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(109,'post.added','g9436ke4wuedqj','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "nia", "thread": ""}, "post": 15}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(110,'turn.ended','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"input": 11, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(111,'input.added','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"origin": "person", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(112,'turn.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"input": 12, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(113,'model.replied','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(114,'call.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"call": 12, "tool": "work__invoke_workflow", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(115,'wait.opened','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"wait": "cy2uyf", "of": "graph", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(116,'graph.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"wait": "cy2uyf", "graph": "order", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(117,'node.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"wait": "cy2uyf", "graph": "order", "node": "sum", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(118,'conversation.started','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(119,'input.added','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"origin": "bot", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(120,'turn.ended','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"input": 12, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(121,'turn.started','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"input": 13, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(122,'call.started','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"call": 13, "tool": "misc__calculate", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(123,'call.finished','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"call": 13, "is_error": false, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(124,'conversation.ended','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"status": "done", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(125,'node.ended','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"wait": "cy2uyf", "graph": "order", "node": "sum", "state": "done", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(126,'node.started','g9436ke4wuedqj','desk','ejjc5fbwxweawd','person:mem:nia','{"wait": "cy2uyf", "graph": "order", "node": "colour", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(127,'conversation.started','g9436ke4wuedqj','desk','95fgrqgqh46qpp','person:mem:nia','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(128,'input.added','g9436ke4wuedqj','desk','95fgrqgqh46qpp','person:mem:nia','{"origin": "bot", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(129,'turn.ended','g9436ke4wuedqj','desk','ffw6yetnbw6ppt','person:mem:nia','{"input": 13, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(130,'wait.opened','g9436ke4wuedqj','desk','95fgrqgqh46qpp','person:mem:nia','{"wait": "rq99aa", "of": "question", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(131,'post.added','g9436ke4wuedqj','desk',NULL,'','{"address": {"bot": "desk", "channel": "mem", "room": "nia", "thread": ""}, "post": 16}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(132,'turn.ended','g9436ke4wuedqj','desk','95fgrqgqh46qpp','person:mem:nia','{"input": 14, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(133,'workspace.created','g9436ke4wuedqj','desk',NULL,'','{"workspace": "y8mx3qq26q"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(134,'conversation.started','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(135,'input.added','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"origin": "person", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(136,'turn.started','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"input": 15, "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(137,'model.replied','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"model": "scripted:model", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(138,'call.started','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"call": 15, "tool": "workspace_ext__watch_files", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(139,'wait.opened','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"wait": "8umaqs", "of": "files", "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(140,'due.set','g9436ke4wuedqj','',NULL,'','{"of": "look"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(141,'turn.ended','g9436ke4wuedqj','desk','j4ng4u2f','person:local','{"input": 15, "channel": "unattended"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(142,'workspace.created','g9436ke4wuedqj','desk',NULL,'','{"workspace": "rushjm2rr9"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(143,'conversation.started','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(144,'input.added','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"origin": "trigger", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(145,'trigger.fired','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"trigger": "builds", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(146,'turn.started','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"input": 16, "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(147,'model.replied','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"model": "scripted:model", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(148,'call.started','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"call": 16, "tool": "workspace_ext__sleep", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(149,'due.set','g9436ke4wuedqj','',NULL,'','{"of": "wait"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(150,'wait.opened','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"wait": "t5rf7t", "of": "sleep", "channel": "mem"}','2030-01-07 12:00:00.000000');
INSERT INTO "events" VALUES(151,'turn.ended','g9436ke4wuedqj','desk','ufrmxdxk','person:mem:olga','{"input": 16, "channel": "mem"}','2030-01-07 12:00:00.000000');
CREATE TABLE exchanges (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_exchanges PRIMARY KEY (id), 
	CONSTRAINT uq_exchanges_bot_principal_key UNIQUE (bot, principal, "key")
);
INSERT INTO "exchanges" VALUES('7zg6b9as9medpv','desk','mem:nia','ejjc5fbwxweawd','kkkkkkkkkkkkkkkk','dddddddddddddddd','2030-01-07 12:00:00.000000');
CREATE TABLE files (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	folder TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	path TEXT NOT NULL, 
	content BLOB NOT NULL, 
	size INTEGER NOT NULL, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT uq_files_bot_folder_audience_path UNIQUE (bot, folder, audience, path)
);
INSERT INTO "files" VALUES(1,'desk','dzne2zv3422b39','person:mem:sam','/notes.md',X'426CC3A562C3A672',8,'2030-01-07 12:00:00.000000');
CREATE TABLE firings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	trigger_id TEXT NOT NULL, 
	due_at DATETIME NOT NULL, 
	outcome TEXT NOT NULL, 
	result TEXT NOT NULL, 
	late_note TEXT NOT NULL, 
	conversation_id TEXT, 
	budget_id TEXT, 
	created_at DATETIME NOT NULL
, subscription TEXT DEFAULT '' NOT NULL, thread_key TEXT DEFAULT '' NOT NULL, job JSON DEFAULT '{}' NOT NULL, has_run BOOLEAN DEFAULT 0 NOT NULL);
INSERT INTO "firings" VALUES(1,'zabnby4gx6g76q','2030-01-07 12:00:00.000000','running','','','ufrmxdxk','d8kksbcpz6te7t','2030-01-07 12:00:00.000000','builds','','{}',1);
INSERT INTO "firings" VALUES(2,'zabnby4gx6g76q','2030-01-07 12:00:00.000000','queued','','',NULL,NULL,'2030-01-07 12:00:00.000000','builds','','{"does": "session", "outside_content": true, "text": "Repair build 2", "template": null}',0);
CREATE TABLE grants (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	host TEXT NOT NULL, 
	granted_by TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_grants PRIMARY KEY (id), 
	CONSTRAINT uq_grants_bot_principal_tool_host UNIQUE (bot, principal, tool, host)
);
INSERT INTO "grants" VALUES('hhhhhh','desk','*','web__web_fetch','docs.example.com','mem:olga','2030-01-07 12:00:00.000000');
CREATE TABLE graph_runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	wait_id TEXT NOT NULL, 
	input_id INTEGER NOT NULL, 
	nested_in INTEGER, 
	name TEXT NOT NULL, 
	definitions JSON NOT NULL, 
	inputs JSON NOT NULL, 
	outside JSON NOT NULL, 
	state TEXT NOT NULL, 
	result TEXT NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "graph_runs" VALUES(1,'cy2uyf',12,NULL,'order','{"order": {"nodes": {"sum": {"tool": "calculate", "with": {"expression": "6 * 7"}}, "colour": {"question": "Which colour?"}}, "output": "{{ sum }} in {{ colour }}"}}','{}','[]','running','','2030-01-07 12:00:00.000000');
CREATE TABLE inputs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	root_id TEXT NOT NULL, 
	origin TEXT NOT NULL, 
	actor JSON NOT NULL, 
	budget_id TEXT NOT NULL, 
	text TEXT NOT NULL, 
	source TEXT NOT NULL, 
	command TEXT, 
	wait_id TEXT, 
	call_id INTEGER, 
	"key" TEXT, 
	is_error BOOLEAN NOT NULL, 
	state TEXT NOT NULL, 
	failures INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, enclosed JSON DEFAULT '{}' NOT NULL, joined TEXT DEFAULT '' NOT NULL, error TEXT DEFAULT '' NOT NULL, 
	CONSTRAINT uq_inputs_key UNIQUE ("key")
);
INSERT INTO "inputs" VALUES(1,'tqqyecqs7t3bsz','tqqyecqs7t3bsz','person','{"principal": "mem:max", "name": "Max", "groups": ["room:max"]}','5nvch8jatassyn','I want a refund','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{}','','');
INSERT INTO "inputs" VALUES(2,'tqqyecqs7t3bsz','tqqyecqs7t3bsz','handoff','{"principal": "mem:max", "name": "Max", "groups": ["room:max"]}','5nvch8jatassyn','Wants a refund','desk',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{}','','');
INSERT INTO "inputs" VALUES(3,'dzne2zv3422b39','dzne2zv3422b39','person','{"principal": "mem:sam", "name": "Sam", "groups": ["room:sam"]}','7ny6zxqf4acx6p','note this and remind me','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{}','','');
INSERT INTO "inputs" VALUES(4,'kemdzw5ax9awye','kemdzw5ax9awye','person','{"principal": "mem:mia", "name": "Mia", "groups": ["room:mia"]}','2bmgpypnpjrz3u','poke','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{}','','');
INSERT INTO "inputs" VALUES(5,'ygmbdvss','ygmbdvss','person','{"principal": "local", "name": "Operator", "groups": []}','7qxf9w7d4ggmyb','Rest','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{}','','');
INSERT INTO "inputs" VALUES(6,'ew6w3uswgvkajp','ew6w3uswgvkajp','person','{"principal": "mem:olga", "name": "Olga", "groups": ["room:olga"]}','jeud7hqvs3756n','Step 0','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(7,'ew6w3uswgvkajp','ew6w3uswgvkajp','person','{"principal": "mem:olga", "name": "Olga", "groups": ["room:olga"]}','7qg4b9yjpgpgw8','Step 1','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(8,'ew6w3uswgvkajp','ew6w3uswgvkajp','person','{"principal": "mem:olga", "name": "Olga", "groups": ["room:olga"]}','5ad5v2gfb3hxcn','Step 2','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(9,'ew6w3uswgvkajp','ew6w3uswgvkajp','person','{"principal": "mem:olga", "name": "Olga", "groups": ["room:olga"]}','4hc7ghf2g945yh','Step 3','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(10,'ew6w3uswgvkajp','ew6w3uswgvkajp','person','{"principal": "mem:olga", "name": "Olga", "groups": ["room:olga"]}','pwzvd8frtjjte8','Step 4','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(11,'ejjc5fbwxweawd','ejjc5fbwxweawd','person','{"principal": "mem:nia", "name": "Nia", "groups": ["room:nia"]}','7zg6b9as9medpv','note a task','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(12,'ejjc5fbwxweawd','ejjc5fbwxweawd','person','{"principal": "mem:nia", "name": "Nia", "groups": ["room:nia"]}','arm4z3qjmtcehr','order some','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(13,'ffw6yetnbw6ppt','ejjc5fbwxweawd','bot','{"principal": "mem:nia", "name": "Nia", "groups": ["room:nia"]}','arm4z3qjmtcehr','{"node": "sum", "tool": "calculate", "arguments": {"expression": "6 * 7"}}','desk','graph node','cy2uyf',NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(14,'95fgrqgqh46qpp','ejjc5fbwxweawd','bot','{"principal": "mem:nia", "name": "Nia", "groups": ["room:nia"]}','arm4z3qjmtcehr','{"node": "colour", "question": "Which colour?", "choices": [], "timeout_s": null}','desk','graph node','cy2uyf',NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(15,'j4ng4u2f','j4ng4u2f','person','{"principal": "local", "name": "Operator", "groups": []}','cajxv346cs87nu','Watch for orders','',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
INSERT INTO "inputs" VALUES(16,'ufrmxdxk','ufrmxdxk','trigger','{"principal": "bot:desk", "name": "desk", "groups": []}','eqntwrdvsfy6zy','Repair build 1','builds',NULL,NULL,NULL,NULL,0,'done',0,'2030-01-07 12:00:00.000000','{"files": [], "album": "", "quoted": null, "thread_before": ""}','','');
CREATE TABLE leases (
	id TEXT NOT NULL, 
	node TEXT NOT NULL, 
	host TEXT NOT NULL, 
	epoch INTEGER NOT NULL, 
	expires_at DATETIME NOT NULL, 
	report JSON NOT NULL, 
	CONSTRAINT pk_leases PRIMARY KEY (id)
);
CREATE TABLE logins (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	sealed BLOB NOT NULL, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT uq_logins_bot UNIQUE (bot)
);
CREATE TABLE media (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	media_type TEXT NOT NULL, 
	content BLOB NOT NULL
);
CREATE TABLE memories (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	text TEXT NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "memories" VALUES(1,'desk','person:mem:olga','mem:olga','Prefers tea.','2030-01-07 12:00:00.000000');
CREATE TABLE node_runs (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	wait_id TEXT NOT NULL, 
	run_id INTEGER NOT NULL, 
	node TEXT NOT NULL, 
	strand TEXT NOT NULL, 
	conversation_id TEXT, 
	state TEXT NOT NULL, 
	result JSON NOT NULL
);
INSERT INTO "node_runs" VALUES(1,'cy2uyf',1,'sum','','ffw6yetnbw6ppt','done','{"value": "42"}');
INSERT INTO "node_runs" VALUES(2,'cy2uyf',1,'colour','','95fgrqgqh46qpp','running','{}');
CREATE TABLE notices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	about TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_notices_conversation_id_about UNIQUE (conversation_id, about)
);
CREATE TABLE occurrences (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	trigger_id TEXT NOT NULL, 
	"values" JSON NOT NULL, 
	outside_content BOOLEAN NOT NULL, 
	last_input INTEGER NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "occurrences" VALUES(1,'zabnby4gx6g76q','{"payload": {"number": 1}, "headers": {}, "trigger": "builds", "fired_at": "2030-01-07T12:00:00+00:00"}',1,15,'2030-01-07 12:00:00.000000');
INSERT INTO "occurrences" VALUES(2,'zabnby4gx6g76q','{"payload": {"number": 2}, "headers": {}, "trigger": "builds", "fired_at": "2030-01-07T12:00:00+00:00"}',1,16,'2030-01-07 12:00:00.000000');
CREATE TABLE omissions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	text TEXT NOT NULL, 
	created_at DATETIME NOT NULL
);
CREATE TABLE pages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	url TEXT NOT NULL, 
	updated_at DATETIME NOT NULL, 
	CONSTRAINT uq_pages_conversation_id UNIQUE (conversation_id)
);
CREATE TABLE pairings (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	name TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	approved BOOLEAN NOT NULL, 
	denied BOOLEAN NOT NULL, 
	told_at DATETIME NOT NULL, 
	CONSTRAINT pk_pairings PRIMARY KEY (id), 
	CONSTRAINT uq_pairings_bot_principal UNIQUE (bot, principal)
);
INSERT INTO "pairings" VALUES('h8pv62tb','desk','mem:sam','Sam','mem','sam','',1,0,'2030-01-07 12:00:00.000000');
CREATE TABLE parcels (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	post_id INTEGER NOT NULL, 
	name TEXT NOT NULL, 
	media_type TEXT NOT NULL, 
	content BLOB NOT NULL, 
	CONSTRAINT uq_parcels_post_id UNIQUE (post_id)
);
CREATE TABLE passages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	article_id INTEGER NOT NULL, 
	place TEXT NOT NULL, 
	start INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	terms TEXT NOT NULL, 
	language TEXT NOT NULL, 
	vector BLOB, 
	model TEXT NOT NULL
);
INSERT INTO "passages" VALUES(1,'desk','person:mem:olga','mem:olga',1,'',0,'The ferry leaves at half past two.',' boat  ferri  leav  half  past  two ','english',NULL,'');
CREATE TABLE people (
	id TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	CONSTRAINT pk_people PRIMARY KEY (id)
);
INSERT INTO "people" VALUES('mem:sam','Asia/Tokyo');
CREATE TABLE posts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	text TEXT NOT NULL, 
	buttons JSON NOT NULL, 
	budget_id TEXT, 
	wait_id TEXT, 
	state TEXT NOT NULL, 
	sent_ids JSON NOT NULL, 
	in_doubt BOOLEAN NOT NULL, 
	not_before DATETIME, 
	error TEXT NOT NULL, 
	created_at DATETIME NOT NULL
, mention TEXT DEFAULT '' NOT NULL, has_parcel BOOLEAN DEFAULT 0 NOT NULL, preview TEXT DEFAULT '' NOT NULL, principal TEXT DEFAULT '' NOT NULL, opens_thread TEXT DEFAULT '' NOT NULL);
INSERT INTO "posts" VALUES(1,'q24w3wke4b3nt6','desk','mem','max','','Billing here','[]','5nvch8jatassyn',NULL,'sent','["q24w3wke4b3nt6-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(2,'4grgfed5638zvs','desk','mem','sam','','I don''t know you yet. Your id is `mem:sam` and your pairing code is `h8pv62tb`. Whoever runs me can let you in with:
`botyard pending approve h8pv62tb`','[]',NULL,NULL,'sent','["4grgfed5638zvs-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(3,'2295j5dc66upmf','desk','mem','sam','','You''re in. What can I do for you?','[]',NULL,NULL,'sent','["2295j5dc66upmf-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(4,'vb7jz627epz82v','desk','mem','olga','','mem:sam is now a member of desk.','[]','f22jhp4ur8f7z5',NULL,'sent','["vb7jz627epz82v-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(5,'vqsmnbuxezdudg','desk','mem','sam','','Your time zone is Asia/Tokyo, where it is 21:00. Schedules that you have made keep their zone.','[]','rqmpay2uv8qqqq',NULL,'sent','["vqsmnbuxezdudg-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(6,'xk7svy3p43bw3x','desk','mem','sam','','Scheduled `u4pq3g` (`every 1h`): next due Mon 2030-01-07 22:00 Asia/Tokyo.','[]','7ny6zxqf4acx6p',NULL,'sent','["xk7svy3p43bw3x-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(7,'ugbagr2jrcrf7q','desk','mem','sam','','Done','[]','7ny6zxqf4acx6p',NULL,'sent','["ugbagr2jrcrf7q-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(8,'jybzzft56ebhwb','desk','mem','olga','','Approval needed. `Mia` (mem:mia) asks desk to run `kit__poke`
```json
{}
```
`/approve wqud2s` or `/deny wqud2s`','[{"label": "Approve", "value": "wqud2s:approve"}, {"label": "Always", "value": "wqud2s:always"}, {"label": "Deny", "value": "wqud2s:deny"}]','2bmgpypnpjrz3u','wqud2s','sent','["jybzzft56ebhwb-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(9,'b7u46zvcwysz68','desk','mem','mia','','`kit__poke` needs approval (request `wqud2s`). I have asked for it.','[]','2bmgpypnpjrz3u','wqud2s','sent','["b7u46zvcwysz68-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(10,'vcneepk6hnt4yb','desk','mem','olga','','Done.','[]','jeud7hqvs3756n',NULL,'sent','["vcneepk6hnt4yb-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(11,'swupcvqw83j98x','desk','mem','olga','','Done.','[]','7qg4b9yjpgpgw8',NULL,'sent','["swupcvqw83j98x-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(12,'hk82ppsg7x2npn','desk','mem','olga','','Done.','[]','5ad5v2gfb3hxcn',NULL,'sent','["hk82ppsg7x2npn-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(13,'3hu7yt59azkmyv','desk','mem','olga','','Done.','[]','4hc7ghf2g945yh',NULL,'sent','["3hu7yt59azkmyv-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(14,'39mqna4qq4z4cb','desk','mem','olga','','Done.','[]','pwzvd8frtjjte8',NULL,'sent','["39mqna4qq4z4cb-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(15,'fhgrxtuwx684en','desk','mem','nia','','You said: [Nia (mem:nia), Mon 2030-01-07 12:00 UTC]
note a task','[]','7zg6b9as9medpv',NULL,'sent','["fhgrxtuwx684en-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
INSERT INTO "posts" VALUES(16,'nj8jjh3h8j7w4t','desk','mem','nia','','**desk** asks: Which colour?

To answer: `/answer rq99aa YOUR ANSWER`','[]','arm4z3qjmtcehr','rq99aa','sent','["nj8jjh3h8j7w4t-1"]',0,NULL,'','2030-01-07 12:00:00.000000','',0,'','','');
CREATE TABLE previews (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	"key" TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	handle TEXT NOT NULL, 
	created_at DATETIME NOT NULL
);
CREATE TABLE receipts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	sent_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_receipts_bot_channel_key UNIQUE (bot, channel, "key")
);
INSERT INTO "receipts" VALUES(1,'desk','mem','0','mem:max','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(2,'desk','mem','1','mem:sam','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(3,'desk','mem','2','mem:olga','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(4,'desk','mem','3','mem:sam','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(5,'desk','mem','4','mem:sam','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(6,'desk','mem','5','mem:mia','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(7,'desk','mem','later-0','mem:olga','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(8,'desk','mem','later-1','mem:olga','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(9,'desk','mem','later-2','mem:olga','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(10,'desk','mem','later-3','mem:olga','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(11,'desk','mem','later-4','mem:olga','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(12,'desk','mem','n1','mem:nia','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "receipts" VALUES(13,'desk','mem','n2','mem:nia','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
CREATE TABLE resource_versions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	number INTEGER NOT NULL, 
	fields JSON NOT NULL, 
	author TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_resource_versions_kind_name_number UNIQUE (kind, name, number)
);
INSERT INTO "resource_versions" VALUES(1,'toolset','kit',1,'{"python": "kit.py"}','','2030-01-07 12:00:00.000000');
INSERT INTO "resource_versions" VALUES(2,'toolset','kit',2,'{}','','2030-01-07 12:00:00.000000');
INSERT INTO "resource_versions" VALUES(3,'toolset','jar',1,'{"credentials": {"TOKEN": "${JAR_TOKEN}"}, "python": "jar.py", "storage": "true"}','','2030-01-07 12:00:00.000000');
INSERT INTO "resource_versions" VALUES(4,'toolset','kept',1,'{"tools": ["hash"]}','mem:olga','2030-01-07 12:00:00.000000');
INSERT INTO "resource_versions" VALUES(5,'toolset','kit',3,'{"python": "kit.py"}','','2030-01-07 12:00:00.000000');
INSERT INTO "resource_versions" VALUES(6,'toolset','jar',2,'{}','','2030-01-07 12:00:00.000000');
CREATE TABLE resources (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	name TEXT NOT NULL, 
	at JSON NOT NULL, 
	value JSON NOT NULL, 
	edits INTEGER NOT NULL, 
	CONSTRAINT uq_resources_bot_kind_name UNIQUE (bot, kind, name)
);
INSERT INTO "resources" VALUES(1,'','toolset','kept','["catalog"]','{"kept": {"tools": ["hash"]}}',0);
CREATE TABLE rulings (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	call_id INTEGER NOT NULL, 
	principal TEXT NOT NULL, 
	tool TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	policy TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	verdict TEXT NOT NULL, 
	reason TEXT NOT NULL, 
	failed BOOLEAN NOT NULL, 
	created_at DATETIME NOT NULL
);
INSERT INTO "rulings" VALUES(1,'desk','desk','ejjc5fbwxweawd',11,'mem:nia','tasks__task_create','tasks','rego','dddddddddddddddd','allow','Her own list.',0,'2030-01-07 12:00:00.000000');
CREATE TABLE selections (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	began_after INTEGER NOT NULL, 
	chosen JSON NOT NULL, 
	loaded JSON NOT NULL, 
	CONSTRAINT uq_selections_conversation_id_agent UNIQUE (conversation_id, agent)
);
CREATE TABLE skills (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	name TEXT NOT NULL, 
	description TEXT NOT NULL, 
	body TEXT NOT NULL, 
	CONSTRAINT uq_skills_bot_audience_name UNIQUE (bot, audience, name)
);
INSERT INTO "skills" VALUES(1,'desk','person:mem:olga','mem:olga','brew','Making tea.','Steep for four minutes.');
CREATE TABLE spending (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	root_id TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	model TEXT NOT NULL, 
	input_tokens INTEGER NOT NULL, 
	output_tokens INTEGER NOT NULL, 
	cached_tokens INTEGER NOT NULL, 
	usd DOUBLE, 
	created_at DATETIME NOT NULL
, purpose TEXT DEFAULT 'reply' NOT NULL, after_entry INTEGER, took_ms INTEGER, offered TEXT);
INSERT INTO "spending" VALUES(1,'desk','tqqyecqs7t3bsz','tqqyecqs7t3bsz','mem:max','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(2,'desk','tqqyecqs7t3bsz','tqqyecqs7t3bsz','mem:max','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(3,'desk','dzne2zv3422b39','dzne2zv3422b39','mem:sam','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(4,'desk','dzne2zv3422b39','dzne2zv3422b39','mem:sam','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(5,'desk','dzne2zv3422b39','dzne2zv3422b39','mem:sam','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(6,'desk','kemdzw5ax9awye','kemdzw5ax9awye','mem:mia','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(7,'desk','ygmbdvss','ygmbdvss','local','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(8,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(9,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(10,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(11,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(12,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(13,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(14,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(15,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(16,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(17,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(18,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(19,'desk','ew6w3uswgvkajp','ew6w3uswgvkajp','mem:olga','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',NULL,NULL,NULL);
INSERT INTO "spending" VALUES(20,'desk','ejjc5fbwxweawd','ejjc5fbwxweawd','mem:nia','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',28,0,'system__ask_user system__switch_to_agent system__invoke_agent system__list_toolset_tools system__call_tool misc__get_datetime misc__uuid_v4 misc__hash misc__calculate misc__inform_user bot__browser bot__schedule bot__code files__read_file files__write_file files__edit_file files__list_files files__search_files files__delete_file files__send_file work__platform_action work__delegate work__invoke_workflow work__run_python work__local_agent tasks__task_create tasks__task_list tasks__task_update tasks__timer_set tasks__timer_list tasks__timer_cancel kit__poke');
INSERT INTO "spending" VALUES(21,'desk','ejjc5fbwxweawd','ejjc5fbwxweawd','mem:nia','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',29,0,NULL);
INSERT INTO "spending" VALUES(22,'desk','ejjc5fbwxweawd','ejjc5fbwxweawd','mem:nia','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',31,0,NULL);
INSERT INTO "spending" VALUES(23,'desk','j4ng4u2f','j4ng4u2f','local','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',33,0,'system__ask_user system__invoke_agent system__list_toolset_tools system__call_tool system__resource_list system__resource_get system__resource_create system__resource_update system__resource_delete system__toolset_list system__toolset_get system__toolset_create system__toolset_update system__toolset_delete misc__get_datetime misc__uuid_v4 misc__hash misc__calculate misc__inform_user bot__browser bot__schedule bot__code files__read_file files__write_file files__edit_file files__list_files files__search_files files__delete_file files__send_file work__platform_action work__delegate work__invoke_workflow work__run_python work__local_agent workspace__ls workspace__read workspace__write workspace__edit workspace__glob workspace__exec workspace__grep workspace_ext__sleep workspace_ext__watch_files workspace_ext__subscribe_to_trigger workspace_ext__invoke_graph tasks__task_create tasks__task_list tasks__task_update tasks__timer_set tasks__timer_list tasks__timer_cancel kit__poke work__task_complete');
INSERT INTO "spending" VALUES(24,'desk','ufrmxdxk','ufrmxdxk','bot:desk','scripted:model',100,10,0,NULL,'2030-01-07 12:00:00.000000','reply',35,0,'system__ask_user system__invoke_agent system__list_toolset_tools system__call_tool misc__get_datetime misc__uuid_v4 misc__hash misc__calculate misc__inform_user bot__browser bot__schedule bot__code files__read_file files__write_file files__edit_file files__list_files files__search_files files__delete_file files__send_file work__platform_action work__delegate work__invoke_workflow work__run_python work__local_agent workspace__ls workspace__read workspace__write workspace__edit workspace__glob workspace__exec workspace__grep workspace_ext__sleep workspace_ext__watch_files workspace_ext__subscribe_to_trigger workspace_ext__invoke_graph tasks__task_create tasks__task_list tasks__task_update tasks__timer_set tasks__timer_list tasks__timer_cancel kit__poke work__task_complete');
CREATE TABLE subscriptions (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	trigger_id TEXT NOT NULL, 
	action TEXT NOT NULL, 
	text TEXT NOT NULL, 
	actor JSON NOT NULL, 
	bot TEXT NOT NULL, 
	agent TEXT NOT NULL, 
	home TEXT NOT NULL, 
	channel TEXT NOT NULL, 
	room TEXT NOT NULL, 
	thread TEXT NOT NULL, 
	conversation_id TEXT, 
	audience TEXT NOT NULL, 
	follow_ups INTEGER NOT NULL, 
	file_schedule TEXT NOT NULL, 
	outside_content BOOLEAN NOT NULL, 
	needs_owner BOOLEAN NOT NULL
);
INSERT INTO "subscriptions" VALUES(1,'a629wg577dhsm6','text','Tea time','{"principal": "mem:sam", "name": "Sam", "groups": ["room:sam"]}','desk','desk','desk','mem','sam','','dzne2zv3422b39','person:mem:sam',20,'',0,0);
CREATE TABLE task_messages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	context TEXT NOT NULL, 
	task TEXT NOT NULL, 
	message TEXT NOT NULL, 
	text TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	budget_id TEXT NOT NULL, 
	after_post INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT uq_task_messages_bot_principal_message UNIQUE (bot, principal, message)
);
INSERT INTO "task_messages" VALUES(1,'desk','mem:nia','c1','t1','m1','note a task','ejjc5fbwxweawd','7zg6b9as9medpv',0,'2030-01-07 12:00:00.000000');
CREATE TABLE tasks (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	title TEXT NOT NULL, 
	notes TEXT NOT NULL, 
	status TEXT NOT NULL, 
	created_at DATETIME NOT NULL, 
	updated_at DATETIME NOT NULL
);
INSERT INTO "tasks" VALUES(1,'desk','mem:nia','person:mem:nia','Water the plants','','open','2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
CREATE TABLE tokens (
	id TEXT NOT NULL, 
	digest TEXT NOT NULL, 
	use TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	label TEXT NOT NULL, 
	expose JSON NOT NULL, 
	expires_at DATETIME, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_tokens PRIMARY KEY (id), 
	CONSTRAINT uq_tokens_digest UNIQUE (digest)
);
INSERT INTO "tokens" VALUES('44scjg','ad5d3b7d472b585e5e8c601f99a4b945a4311fb4492e551b228942e14eea7adf','api','mem:nia','desk','laptop','[]',NULL,'2030-01-07 12:00:00.000000');
CREATE TABLE tool_values (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	bot TEXT NOT NULL, 
	toolset TEXT NOT NULL, 
	"key" TEXT NOT NULL, 
	json TEXT NOT NULL, 
	CONSTRAINT uq_tool_values_bot_toolset_key UNIQUE (bot, toolset, "key")
);
INSERT INTO "tool_values" VALUES(1,'desk','jar','value','"old"');
CREATE TABLE triggers (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	name TEXT NOT NULL, 
	in_file BOOLEAN NOT NULL, 
	kind TEXT NOT NULL, 
	value TEXT NOT NULL, 
	timezone TEXT NOT NULL, 
	catch_up TEXT NOT NULL, 
	max_lateness_s DOUBLE NOT NULL, 
	state TEXT NOT NULL, 
	why_paused TEXT NOT NULL, 
	next_at DATETIME, 
	failures INTEGER NOT NULL, 
	created_at DATETIME NOT NULL, is_schedule BOOLEAN DEFAULT 1 NOT NULL, 
	CONSTRAINT pk_triggers PRIMARY KEY (id)
);
INSERT INTO "triggers" VALUES('a629wg577dhsm6','desk','u4pq3g',0,'every','1h','Asia/Tokyo','one',43200.0,'active','','2030-01-07 13:00:00.000000',0,'2030-01-07 12:00:00.000000',1);
INSERT INTO "triggers" VALUES('zabnby4gx6g76q','desk','builds',1,'webhook','','UTC','one',43200.0,'active','',NULL,0,'2030-01-07 12:00:00.000000',0);
CREATE TABLE waits (
	id TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	conversation_id TEXT NOT NULL, 
	root_id TEXT NOT NULL, 
	call_id INTEGER, 
	actor JSON NOT NULL, 
	agent TEXT NOT NULL, 
	budget_id TEXT NOT NULL, 
	details JSON NOT NULL, 
	state TEXT NOT NULL, 
	created_at DATETIME NOT NULL, decision TEXT DEFAULT '' NOT NULL, ended_by TEXT DEFAULT '' NOT NULL, ended_at DATETIME, 
	CONSTRAINT pk_waits PRIMARY KEY (id)
);
INSERT INTO "waits" VALUES('wqud2s','approval','kemdzw5ax9awye','kemdzw5ax9awye',4,'{"principal": "mem:mia", "name": "Mia", "groups": ["room:mia"]}','desk','2bmgpypnpjrz3u','{"hurdle": "approval kit__poke  ", "bot": "desk", "tool": "kit__poke", "classes": {"": "write"}, "host": "", "arguments": "{}"}','open','2030-01-07 12:00:00.000000','','',NULL);
INSERT INTO "waits" VALUES('ddfh57','sleep','ygmbdvss','ygmbdvss',5,'{"principal": "local", "name": "Operator", "groups": []}','desk','7qxf9w7d4ggmyb','{}','open','2030-01-07 12:00:00.000000','','',NULL);
INSERT INTO "waits" VALUES('cy2uyf','graph','ejjc5fbwxweawd','ejjc5fbwxweawd',12,'{"principal": "mem:nia", "name": "Nia", "groups": ["room:nia"]}','desk','arm4z3qjmtcehr','{"about": "order", "confined": true}','open','2030-01-07 12:00:00.000000','','',NULL);
INSERT INTO "waits" VALUES('rq99aa','question','95fgrqgqh46qpp','ejjc5fbwxweawd',14,'{"principal": "mem:nia", "name": "Nia", "groups": ["room:nia"]}','desk','arm4z3qjmtcehr','{"prompt": "Which colour?", "choices": []}','open','2030-01-07 12:00:00.000000','','',NULL);
INSERT INTO "waits" VALUES('8umaqs','files','j4ng4u2f','j4ng4u2f',15,'{"principal": "local", "name": "Operator", "groups": []}','desk','cajxv346cs87nu','{"about": "*.csv"}','open','2030-01-07 12:00:00.000000','','',NULL);
INSERT INTO "waits" VALUES('t5rf7t','sleep','ufrmxdxk','ufrmxdxk',16,'{"principal": "bot:desk", "name": "desk", "groups": []}','desk','eqntwrdvsfy6zy','{}','open','2030-01-07 12:00:00.000000','','',NULL);
CREATE TABLE watches (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	conversation_id TEXT NOT NULL, 
	globs JSON NOT NULL, 
	known JSON NOT NULL, 
	wait_id TEXT, 
	sighted JSON NOT NULL, 
	settling_since DATETIME, 
	overdue BOOLEAN NOT NULL
);
INSERT INTO "watches" VALUES(1,'j4ng4u2f','["*.csv"]','{}','8umaqs','{}',NULL,0);
CREATE TABLE workspaces (
	id TEXT NOT NULL, 
	bot TEXT NOT NULL, 
	audience TEXT NOT NULL, 
	principal TEXT NOT NULL, 
	template TEXT NOT NULL, 
	provider TEXT NOT NULL, 
	location TEXT NOT NULL, 
	lasting BOOLEAN NOT NULL, 
	filled BOOLEAN NOT NULL, 
	repository BOOLEAN NOT NULL, 
	"full" BOOLEAN NOT NULL, 
	deleted BOOLEAN NOT NULL, 
	used_at DATETIME NOT NULL, 
	created_at DATETIME NOT NULL, 
	CONSTRAINT pk_workspaces PRIMARY KEY (id)
);
INSERT INTO "workspaces" VALUES('y8mx3qq26q','desk','person:local','local','default','default','',0,0,0,0,0,'2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
INSERT INTO "workspaces" VALUES('rushjm2rr9','desk','person:mem:olga','bot:desk','default','default','',0,0,0,0,0,'2030-01-07 12:00:00.000000','2030-01-07 12:00:00.000000');
CREATE INDEX ix_conversations_audience ON conversations (audience);
CREATE INDEX ix_conversations_root_id_status ON conversations (root_id, status);
CREATE INDEX ix_inputs_conversation_id_state ON inputs (conversation_id, state);
CREATE INDEX ix_inputs_state_root_id ON inputs (state, root_id);
CREATE INDEX ix_entries_conversation_id ON entries (conversation_id);
CREATE INDEX ix_calls_conversation_id_entry_id ON calls (conversation_id, entry_id);
CREATE INDEX ix_calls_conversation_id_state ON calls (conversation_id, state);
CREATE INDEX ix_waits_state_root_id ON waits (state, root_id);
CREATE INDEX ix_dues_at ON dues (at);
CREATE INDEX ix_posts_budget_id ON posts (budget_id);
CREATE INDEX ix_posts_state_channel_room ON posts (state, channel, room);
CREATE INDEX ix_posts_wait_id ON posts (wait_id);
CREATE INDEX ix_triggers_bot_state ON triggers (bot, state);
CREATE INDEX ix_subscriptions_home ON subscriptions (home);
CREATE INDEX ix_subscriptions_trigger_id ON subscriptions (trigger_id);
CREATE INDEX ix_firings_budget_id ON firings (budget_id);
CREATE INDEX ix_firings_conversation_id ON firings (conversation_id);
CREATE INDEX ix_firings_trigger_id_outcome ON firings (trigger_id, outcome);
CREATE INDEX ix_receipts_bot_principal_sent_at ON receipts (bot, principal, sent_at);
CREATE INDEX ix_receipts_created_at ON receipts (created_at);
CREATE INDEX ix_notices_created_at ON notices (created_at);
CREATE INDEX ix_spending_bot_created_at ON spending (bot, created_at);
CREATE INDEX ix_spending_root_id ON spending (root_id);
CREATE INDEX ix_events_created_at ON events (created_at);
CREATE INDEX ix_albums_created_at ON albums (created_at);
CREATE INDEX ix_articles_bot_audience_collection_name ON articles (bot, audience, collection, name);
CREATE INDEX ix_edits_after ON edits ("after");
CREATE INDEX ix_edits_root_id ON edits (root_id);
CREATE INDEX ix_escalations_created_at ON escalations (created_at);
CREATE INDEX ix_media_conversation_id ON media (conversation_id);
CREATE INDEX ix_memories_bot_audience ON memories (bot, audience);
CREATE INDEX ix_memories_bot_principal ON memories (bot, principal);
CREATE INDEX ix_omissions_bot ON omissions (bot);
CREATE INDEX ix_passages_article_id ON passages (article_id);
CREATE INDEX ix_passages_bot_audience ON passages (bot, audience);
CREATE INDEX ix_rulings_call_id ON rulings (call_id);
CREATE INDEX ix_conversations_active_at_created_at ON conversations (active_at, created_at);
CREATE INDEX ix_conversations_cause ON conversations (cause);
CREATE INDEX ix_conversations_kind_status ON conversations (kind, status);
CREATE INDEX ix_errands_thread ON errands (thread);
CREATE INDEX ix_errands_wait_id ON errands (wait_id);
CREATE INDEX ix_exchanges_created_at ON exchanges (created_at);
CREATE INDEX ix_graph_runs_wait_id ON graph_runs (wait_id);
CREATE INDEX ix_node_runs_run_id_strand ON node_runs (run_id, strand);
CREATE INDEX ix_node_runs_wait_id ON node_runs (wait_id);
CREATE INDEX ix_occurrences_trigger_id ON occurrences (trigger_id);
CREATE INDEX ix_task_messages_task ON task_messages (task);
CREATE INDEX ix_tasks_bot_principal ON tasks (bot, principal);
CREATE INDEX ix_watches_conversation_id ON watches (conversation_id);
CREATE INDEX ix_watches_wait_id ON watches (wait_id);
CREATE INDEX ix_workspaces_bot_audience ON workspaces (bot, audience);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('events',151);
INSERT INTO "sqlite_sequence" VALUES('dues',6);
INSERT INTO "sqlite_sequence" VALUES('receipts',13);
INSERT INTO "sqlite_sequence" VALUES('inputs',16);
INSERT INTO "sqlite_sequence" VALUES('entries',36);
INSERT INTO "sqlite_sequence" VALUES('spending',24);
INSERT INTO "sqlite_sequence" VALUES('calls',16);
INSERT INTO "sqlite_sequence" VALUES('posts',16);
INSERT INTO "sqlite_sequence" VALUES('files',1);
INSERT INTO "sqlite_sequence" VALUES('subscriptions',1);
INSERT INTO "sqlite_sequence" VALUES('resource_versions',6);
INSERT INTO "sqlite_sequence" VALUES('credentials',1);
INSERT INTO "sqlite_sequence" VALUES('resources',1);
INSERT INTO "sqlite_sequence" VALUES('tool_values',1);
INSERT INTO "sqlite_sequence" VALUES('memories',1);
INSERT INTO "sqlite_sequence" VALUES('articles',1);
INSERT INTO "sqlite_sequence" VALUES('passages',1);
INSERT INTO "sqlite_sequence" VALUES('skills',1);
INSERT INTO "sqlite_sequence" VALUES('tasks',1);
INSERT INTO "sqlite_sequence" VALUES('graph_runs',1);
INSERT INTO "sqlite_sequence" VALUES('node_runs',2);
INSERT INTO "sqlite_sequence" VALUES('watches',1);
INSERT INTO "sqlite_sequence" VALUES('occurrences',2);
INSERT INTO "sqlite_sequence" VALUES('firings',2);
INSERT INTO "sqlite_sequence" VALUES('escalations',1);
INSERT INTO "sqlite_sequence" VALUES('rulings',1);
INSERT INTO "sqlite_sequence" VALUES('task_messages',1);
INSERT INTO "sqlite_sequence" VALUES('errands',1);
COMMIT;

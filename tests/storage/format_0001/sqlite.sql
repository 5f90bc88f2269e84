BEGIN TRANSACTION;
CREATE TABLE calls (
	id INTEGER NOT NULL, 
	service TEXT NOT NULL, 
	worker TEXT NOT NULL, 
	ends_by DOUBLE NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE clusters (
	"key" TEXT NOT NULL, 
	links INTEGER DEFAULT 0 NOT NULL, 
	visits INTEGER DEFAULT 0 NOT NULL, 
	losses INTEGER DEFAULT 0 NOT NULL, 
	walls INTEGER DEFAULT 0 NOT NULL, 
	husks_in_a_row INTEGER DEFAULT 0 NOT NULL, 
	gain DOUBLE DEFAULT 0 NOT NULL, 
	promise DOUBLE DEFAULT 0 NOT NULL, 
	PRIMARY KEY ("key")
);
INSERT INTO "clusters" VALUES('1/',16,9,5,2,0,2.72663111695543136647e+00,0.0);
CREATE TABLE crawl (
	id INTEGER NOT NULL, 
	settings TEXT NOT NULL, 
	revision INTEGER DEFAULT 0 NOT NULL, 
	pages BIGINT DEFAULT 0 NOT NULL, 
	tokens BIGINT DEFAULT 0 NOT NULL, 
	seconds DOUBLE DEFAULT 0 NOT NULL, 
	ticked_at DOUBLE DEFAULT 0 NOT NULL, 
	refresh_max_pages BIGINT, 
	refresh_pages BIGINT DEFAULT 0 NOT NULL, 
	searches TEXT DEFAULT '[]' NOT NULL, 
	stop_reason TEXT, 
	stop_detail TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "crawl" VALUES(1,'{"options": {"models": "none", "delay": 0.0, "patience": 0, "exclude": ["*/excluded"], "weights": {"blocklist": 0.7}, "concurrency": 1, "host_concurrency": 1}, "routes": {"reader": "direct", "models": "none", "engines": [], "scorer": "lexical", "keyed": false, "headers": [], "passwords": []}}',0,10,0,0.0,1.7989040289280011654e+09,NULL,0,'[]',NULL,NULL);
CREATE TABLE fingerprints (
	fingerprint INTEGER NOT NULL, 
	family BIGINT, 
	PRIMARY KEY (fingerprint)
);
INSERT INTO "fingerprints" VALUES(-7814025736530390858,NULL);
INSERT INTO "fingerprints" VALUES(-7602877574662874614,6821821426644583395);
INSERT INTO "fingerprints" VALUES(-6712879389694068961,-809067901965030585);
INSERT INTO "fingerprints" VALUES(-6419426774052944183,589875456551642503);
INSERT INTO "fingerprints" VALUES(-5756207177564319278,589875456551642503);
INSERT INTO "fingerprints" VALUES(-5643031708806565434,-481024938924428707);
INSERT INTO "fingerprints" VALUES(-5092131615116778537,NULL);
INSERT INTO "fingerprints" VALUES(-2912730471713740713,-481024938924428707);
INSERT INTO "fingerprints" VALUES(-2392258151055906472,589875456551642503);
INSERT INTO "fingerprints" VALUES(-2226916995121437778,-809067901965030585);
INSERT INTO "fingerprints" VALUES(-1220869319363190813,6821821426644583395);
INSERT INTO "fingerprints" VALUES(-809067901965030585,-809067901965030585);
INSERT INTO "fingerprints" VALUES(-750091651073317938,-481024938924428707);
INSERT INTO "fingerprints" VALUES(-481024938924428707,-481024938924428707);
INSERT INTO "fingerprints" VALUES(0,NULL);
INSERT INTO "fingerprints" VALUES(589875456551642503,589875456551642503);
INSERT INTO "fingerprints" VALUES(623643721558801381,589875456551642503);
INSERT INTO "fingerprints" VALUES(641803326794694240,6821821426644583395);
INSERT INTO "fingerprints" VALUES(3686751150651246724,-481024938924428707);
INSERT INTO "fingerprints" VALUES(5303039978462868835,NULL);
INSERT INTO "fingerprints" VALUES(6422517635832318493,6821821426644583395);
INSERT INTO "fingerprints" VALUES(6821821426644583395,6821821426644583395);
INSERT INTO "fingerprints" VALUES(7171757125410853558,-809067901965030585);
INSERT INTO "fingerprints" VALUES(9106649477976968713,-809067901965030585);
CREATE TABLE forage_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT forage_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "forage_version" VALUES('0001');
CREATE TABLE hosts (
	id INTEGER NOT NULL, 
	origin TEXT NOT NULL, 
	home BOOLEAN DEFAULT false NOT NULL, 
	bonus INTEGER DEFAULT 0 NOT NULL, 
	priority INTEGER, 
	links INTEGER DEFAULT 0 NOT NULL, 
	visits INTEGER DEFAULT 0 NOT NULL, 
	losses INTEGER DEFAULT 0 NOT NULL, 
	walls INTEGER DEFAULT 0 NOT NULL, 
	husks_in_a_row INTEGER DEFAULT 0 NOT NULL, 
	gain DOUBLE DEFAULT 0 NOT NULL, 
	promise DOUBLE DEFAULT 0 NOT NULL, 
	ready_at DOUBLE DEFAULT 0 NOT NULL, 
	failures INTEGER DEFAULT 0 NOT NULL, 
	answered BOOLEAN DEFAULT false NOT NULL, 
	closed TEXT, 
	robots TEXT, 
	robots_at DOUBLE DEFAULT 0 NOT NULL, 
	crawl_delay DOUBLE DEFAULT 0 NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE (origin)
);
INSERT INTO "hosts" VALUES(1,'http://site.invalid',1,-161,-411,16,9,5,2,0,2.72663111695543136647e+00,0.25,1.79890402897998237605e+09,0,1,NULL,'User-agent: *
Disallow: /private',1.79890402898098826405e+09,0.0);
CREATE TABLE inbox (
	id INTEGER NOT NULL, 
	reports TEXT NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE leases (
	url_id INTEGER NOT NULL, 
	host_id BIGINT NOT NULL, 
	worker TEXT NOT NULL, 
	holds_host BOOLEAN NOT NULL, 
	charged BOOLEAN NOT NULL, 
	PRIMARY KEY (url_id)
);
INSERT INTO "leases" VALUES(13,1,'forage-4138befeb29be001',0,1);
CREATE TABLE pages (
	url_id INTEGER NOT NULL, 
	url TEXT NOT NULL, 
	title TEXT NOT NULL, 
	text_hash TEXT NOT NULL, 
	questions INTEGER NOT NULL, 
	ordinal BIGINT NOT NULL, 
	fetched_at TEXT NOT NULL, 
	etag TEXT, 
	last_modified TEXT, 
	published TEXT, 
	published_source TEXT, 
	published_confidence TEXT, 
	modified TEXT, 
	modified_source TEXT, 
	modified_confidence TEXT, 
	gone BOOLEAN DEFAULT false NOT NULL, 
	change TEXT, 
	PRIMARY KEY (url_id)
);
INSERT INTO "pages" VALUES(1,'http://site.invalid/','Notes','3fc2118d352cbb01db0d8b015d9df5926e416c4b75379601277187da80329c6b',2,1,'2027-01-02T15:33:48+00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "pages" VALUES(2,'http://site.invalid/fur','Notes','0288094a8e4e1160dc4f54619990f90d7218b33d6f30335bd6c86ed1e0f98c62',2,2,'2027-01-02T15:33:49+00:00','"fur"',NULL,'2021-04-17','meta','high',NULL,NULL,NULL,0,NULL);
INSERT INTO "pages" VALUES(3,'http://site.invalid/food','Notes','51745fab7ea407dd061f14854221a7166d7488a4c95187f3892d95a71c96bd51',2,3,'2027-01-02T15:33:49+00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "pages" VALUES(4,'http://site.invalid/copy','Notes','0288094a8e4e1160dc4f54619990f90d7218b33d6f30335bd6c86ed1e0f98c62',2,4,'2027-01-02T15:33:49+00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
INSERT INTO "pages" VALUES(12,'http://site.invalid/last','Notes','f07151dea74836dbbe5b4bf5913572455432b87d0594bef0abcf1547a9214e6d',2,9,'2027-01-02T15:33:49+00:00',NULL,NULL,NULL,NULL,NULL,NULL,NULL,NULL,0,NULL);
CREATE TABLE passages (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	url_id BIGINT NOT NULL, 
	question_id INTEGER NOT NULL, 
	start INTEGER NOT NULL, 
	"end" INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	heading TEXT NOT NULL, 
	pdf_page INTEGER, 
	score DOUBLE NOT NULL, 
	family BIGINT NOT NULL
);
INSERT INTO "passages" VALUES(1,2,0,0,135,'Sea otters keep warm in the fur way, clcbgl mthndk ddbdnp nmhghg fsrfsm rgbgpp gmtmpl kslmkm rgknhc mtlffb fdddrr rncdgf gnchlh hlglcf.','',NULL,9.08877038985143825833e-01,-809067901965030585);
INSERT INTO "passages" VALUES(2,3,0,0,279,'## Food

- Sea otters keep warm in the food way, llpccc rtnskb lsfhls phsmcn cthktf pttdkn glhctl nltkks hlksrg dskkll gmdlpm cllskt kslbdk ccskpt.
- Urchins graze in the kelp way, phbtkg nktfsd dmnssl hdtlbp lsgmcr fbskhm pngcth kpdbhf drdhcn hbhbbb bdkgng dlmhkc cglnlg cdmlsr.','Food',NULL,9.08877038985143825833e-01,-481024938924428707);
INSERT INTO "passages" VALUES(3,3,1,0,279,'## Food

- Sea otters keep warm in the food way, llpccc rtnskb lsfhls phsmcn cthktf pttdkn glhctl nltkks hlksrg dskkll gmdlpm cllskt kslbdk ccskpt.
- Urchins graze in the kelp way, phbtkg nktfsd dmnssl hdtlbp lsgmcr fbskhm pngcth kpdbhf drdhcn hbhbbb bdkgng dlmhkc cglnlg cdmlsr.','Food',NULL,8.47382004291529544737e-01,6821821426644583395);
INSERT INTO "passages" VALUES(4,4,0,0,135,'Sea otters keep warm in the fur way, clcbgl mthndk ddbdnp nmhghg fsrfsm rgbgpp gmtmpl kslmkm rgknhc mtlffb fdddrr rncdgf gnchlh hlglcf.','',NULL,9.08877038985143825833e-01,-809067901965030585);
INSERT INTO "passages" VALUES(5,12,0,0,136,'Sea otters keep warm in the last way, dkllkg dslkss dsclhk dcrglr bbmldt fgntcm fknlrt mmmsfh tndnnd cghpnn drdndn llscbn tfsrrn gclkml.','',NULL,9.08877038985143825833e-01,589875456551642503);
CREATE TABLE questions (
	id INTEGER NOT NULL, 
	text TEXT NOT NULL, 
	links BIGINT NOT NULL, 
	links_with_term TEXT NOT NULL, 
	tries_with_term TEXT NOT NULL, 
	best_score DOUBLE NOT NULL, 
	pages_since_answer INTEGER, 
	PRIMARY KEY (id)
);
INSERT INTO "questions" VALUES(0,'How do sea otters keep warm?',16,'[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]','[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]',9.08877038985143825833e-01,0);
INSERT INTO "questions" VALUES(1,'What do urchins graze on?',16,'[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]','[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]',8.47382004291529544737e-01,6);
CREATE TABLE services (
	name TEXT NOT NULL, 
	tokens BIGINT DEFAULT 0 NOT NULL, 
	ready_at DOUBLE DEFAULT 0 NOT NULL, 
	PRIMARY KEY (name)
);
CREATE TABLE urls (
	id INTEGER NOT NULL, 
	"key" TEXT NOT NULL, 
	host_id BIGINT NOT NULL, 
	stage INTEGER NOT NULL, 
	reason TEXT, 
	score INTEGER NOT NULL, 
	parts BLOB NOT NULL, 
	crashes INTEGER DEFAULT 0 NOT NULL, 
	url TEXT NOT NULL, 
	label TEXT NOT NULL, 
	context TEXT NOT NULL, 
	kind TEXT NOT NULL, 
	tier INTEGER NOT NULL, 
	depth INTEGER NOT NULL, 
	parent_id BIGINT, 
	realm TEXT, 
	sources INTEGER NOT NULL, 
	searched DOUBLE NOT NULL, 
	referred DOUBLE NOT NULL, 
	share DOUBLE NOT NULL, 
	similar DOUBLE, 
	judged DOUBLE, 
	date TEXT NOT NULL, 
	date_source TEXT NOT NULL, 
	from_husk BOOLEAN NOT NULL, 
	hops INTEGER NOT NULL, 
	attempts INTEGER NOT NULL, 
	PRIMARY KEY (id), 
	UNIQUE ("key")
);
INSERT INTO "urls" VALUES(1,'1/',1,2,NULL,300001,X'004200000000000000000000000000000000C227000000000000000000800080',0,'','','','',3,0,NULL,NULL,0,0.0,0.0,0.0,NULL,NULL,'','',0,0,0);
INSERT INTO "urls" VALUES(2,'1/fur',1,2,NULL,258,X'0000000000000000000000000000003C0000C22F00001CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(3,'1/food',1,2,NULL,359,X'0000000000000000000000000000003C0000C22F772E1CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(4,'1/copy',1,2,NULL,372,X'0000000000000000000000000000003C0000C22F452F1CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(5,'1/old',1,6,'redirects to http://site.invalid/fur',131,X'0000000000000000000000000000003C0000C22F13B01CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(6,'1/missing',1,3,'HTTP 404 Not Found',131,X'0000000000000000000000000000003C0000C22F13B01CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(7,'1/forbidden',1,3,'HTTP 403 Forbidden',-25,X'0000000000000000000000000000003C0000C22F87B41CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(8,'1/members',1,3,'the page asks for a login',-133,X'0000000000000000000000000000003C0000C22F43B61CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(9,'1/app',1,3,'empty without JavaScript; Jina Reader renders such pages (--reader jina)',-214,X'0000000000000000000000000000003C0000C22F8CB71CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(10,'1/private',1,4,'disallowed by robots.txt',-275,X'0000000000000000000000000000003C0000C22F44B81CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(11,'1/excluded',1,5,'matches --exclude',359,X'0000000000000000000000000000003C0000C22F772E1CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(12,'1/last',1,2,NULL,-275,X'0000000000000000000000000000003C0000C22F44B81CAF0000000000800080',0,'','more','','',0,1,1,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',1,0,0);
INSERT INTO "urls" VALUES(13,'1/late0',1,1,NULL,-250,X'0000000000000000000000000000003C0000D93090B766B20000000000800080',0,'','more','','',0,2,12,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',0,0,0);
INSERT INTO "urls" VALUES(14,'1/late1',1,0,NULL,-250,X'0000000000000000000000000000003C0000D93090B766B20000000000800080',0,'','more','','',0,2,12,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',0,0,0);
INSERT INTO "urls" VALUES(15,'1/late2',1,0,NULL,-250,X'0000000000000000000000000000003C0000D93090B766B20000000000800080',0,'','more','','',0,2,12,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',0,0,0);
INSERT INTO "urls" VALUES(16,'1/late3',1,0,NULL,-250,X'0000000000000000000000000000003C0000D93090B766B20000000000800080',0,'','more','','',0,2,12,'loopback',1,0.0,0.0,1.0,NULL,NULL,'','',0,0,0);
CREATE TABLE workers (
	name TEXT NOT NULL, 
	seen_at DOUBLE NOT NULL, 
	reserved_tokens BIGINT DEFAULT 0 NOT NULL, 
	PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('forage-4138befeb29be001',1.7989040289280011654e+09,0);
CREATE INDEX hosts_at_home ON hosts (id) WHERE home;
CREATE INDEX hosts_by_priority ON hosts (priority) WHERE priority IS NOT NULL;
CREATE INDEX passages_by_family ON passages (family, score DESC, id);
CREATE UNIQUE INDEX passages_by_page ON passages (url_id, question_id, start);
CREATE INDEX passages_by_score ON passages (score DESC, id);
CREATE INDEX urls_by_kind ON urls (kind) WHERE kind != '';
CREATE INDEX urls_by_stage ON urls (stage, id) WHERE stage > 0;
CREATE INDEX urls_queued ON urls (host_id, score DESC, id) WHERE stage = 0;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('passages',5);
COMMIT;

SELECT pg_catalog.set_config('search_path', '', false);
CREATE TABLE public.calls (
    id bigint NOT NULL,
    service text NOT NULL,
    worker text NOT NULL,
    ends_by double precision NOT NULL
);


CREATE SEQUENCE public.calls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.calls_id_seq OWNED BY public.calls.id;


CREATE TABLE public.clusters (
    key text NOT NULL COLLATE pg_catalog."C",
    links integer DEFAULT 0 NOT NULL,
    visits integer DEFAULT 0 NOT NULL,
    losses integer DEFAULT 0 NOT NULL,
    walls integer DEFAULT 0 NOT NULL,
    husks_in_a_row integer DEFAULT 0 NOT NULL,
    gain double precision DEFAULT 0 NOT NULL,
    promise double precision DEFAULT 0 NOT NULL
);


CREATE TABLE public.crawl (
    id integer NOT NULL,
    settings text NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    pages bigint DEFAULT 0 NOT NULL,
    tokens bigint DEFAULT 0 NOT NULL,
    seconds double precision DEFAULT 0 NOT NULL,
    ticked_at double precision DEFAULT 0 NOT NULL,
    refresh_max_pages bigint,
    refresh_pages bigint DEFAULT 0 NOT NULL,
    searches text DEFAULT '[]'::text NOT NULL,
    stop_reason text,
    stop_detail text
);


CREATE TABLE public.fingerprints (
    fingerprint bigint NOT NULL,
    family bigint
);


CREATE TABLE public.forage_version (
    version_num character varying(32) NOT NULL
);


CREATE TABLE public.hosts (
    id bigint NOT NULL,
    origin text NOT NULL COLLATE pg_catalog."C",
    home boolean DEFAULT false NOT NULL,
    bonus integer DEFAULT 0 NOT NULL,
    priority integer,
    links integer DEFAULT 0 NOT NULL,
    visits integer DEFAULT 0 NOT NULL,
    losses integer DEFAULT 0 NOT NULL,
    walls integer DEFAULT 0 NOT NULL,
    husks_in_a_row integer DEFAULT 0 NOT NULL,
    gain double precision DEFAULT 0 NOT NULL,
    promise double precision DEFAULT 0 NOT NULL,
    ready_at double precision DEFAULT 0 NOT NULL,
    failures integer DEFAULT 0 NOT NULL,
    answered boolean DEFAULT false NOT NULL,
    closed text,
    robots text,
    robots_at double precision DEFAULT 0 NOT NULL,
    crawl_delay double precision DEFAULT 0 NOT NULL
);


CREATE SEQUENCE public.hosts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.hosts_id_seq OWNED BY public.hosts.id;


CREATE TABLE public.inbox (
    id bigint NOT NULL,
    reports text NOT NULL
);


CREATE SEQUENCE public.inbox_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.inbox_id_seq OWNED BY public.inbox.id;


CREATE TABLE public.leases (
    url_id bigint NOT NULL,
    host_id bigint NOT NULL,
    worker text NOT NULL,
    holds_host boolean NOT NULL,
    charged boolean NOT NULL
);


CREATE TABLE public.pages (
    url_id bigint NOT NULL,
    url text NOT NULL,
    title text NOT NULL,
    text_hash text NOT NULL,
    questions integer NOT NULL,
    ordinal bigint NOT NULL,
    fetched_at text NOT NULL,
    etag text,
    last_modified text,
    published text,
    published_source text,
    published_confidence text,
    modified text,
    modified_source text,
    modified_confidence text,
    gone boolean DEFAULT false NOT NULL,
    change text
);


CREATE TABLE public.passages (
    id bigint NOT NULL,
    url_id bigint NOT NULL,
    question_id integer NOT NULL,
    start integer NOT NULL,
    "end" integer NOT NULL,
    text text NOT NULL,
    heading text NOT NULL,
    pdf_page integer,
    score double precision NOT NULL,
    family bigint NOT NULL
);


CREATE SEQUENCE public.passages_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.passages_id_seq OWNED BY public.passages.id;


CREATE TABLE public.questions (
    id integer NOT NULL,
    text text NOT NULL,
    links bigint NOT NULL,
    links_with_term text NOT NULL,
    tries_with_term text NOT NULL,
    best_score double precision NOT NULL,
    pages_since_answer integer
);


CREATE TABLE public.services (
    name text NOT NULL,
    tokens bigint DEFAULT 0 NOT NULL,
    ready_at double precision DEFAULT 0 NOT NULL
);


CREATE TABLE public.urls (
    id bigint NOT NULL,
    key text NOT NULL COLLATE pg_catalog."C",
    host_id bigint NOT NULL,
    stage integer NOT NULL,
    reason text,
    score integer NOT NULL,
    parts bytea NOT NULL,
    crashes integer DEFAULT 0 NOT NULL,
    url text NOT NULL,
    label text NOT NULL,
    context text NOT NULL,
    kind text NOT NULL,
    tier integer NOT NULL,
    depth integer NOT NULL,
    parent_id bigint,
    realm text,
    sources integer NOT NULL,
    searched double precision NOT NULL,
    referred double precision NOT NULL,
    share double precision NOT NULL,
    "similar" double precision,
    judged double precision,
    date text NOT NULL,
    date_source text NOT NULL,
    from_husk boolean NOT NULL,
    hops integer NOT NULL,
    attempts integer NOT NULL
);


CREATE SEQUENCE public.urls_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


ALTER SEQUENCE public.urls_id_seq OWNED BY public.urls.id;


CREATE TABLE public.workers (
    name text NOT NULL,
    seen_at double precision NOT NULL,
    reserved_tokens bigint DEFAULT 0 NOT NULL
);


ALTER TABLE ONLY public.calls ALTER COLUMN id SET DEFAULT nextval('public.calls_id_seq'::regclass);


ALTER TABLE ONLY public.hosts ALTER COLUMN id SET DEFAULT nextval('public.hosts_id_seq'::regclass);


ALTER TABLE ONLY public.inbox ALTER COLUMN id SET DEFAULT nextval('public.inbox_id_seq'::regclass);


ALTER TABLE ONLY public.passages ALTER COLUMN id SET DEFAULT nextval('public.passages_id_seq'::regclass);


ALTER TABLE ONLY public.urls ALTER COLUMN id SET DEFAULT nextval('public.urls_id_seq'::regclass);


INSERT INTO public.clusters VALUES ('1/', 16, 9, 5, 2, 0, 2.7266311169554314, 0);


INSERT INTO public.crawl VALUES (1, '{"options": {"models": "none", "delay": 0.0, "patience": 0, "exclude": ["*/excluded"], "weights": {"blocklist": 0.7}, "concurrency": 1, "host_concurrency": 1}, "routes": {"reader": "direct", "models": "none", "engines": [], "scorer": "lexical", "keyed": false, "headers": [], "passwords": []}}', 0, 10, 0, 0, 1798904043.109887, NULL, 0, '[]', NULL, NULL);


INSERT INTO public.fingerprints VALUES (0, NULL);
INSERT INTO public.fingerprints VALUES (-6712879389694068961, -809067901965030585);
INSERT INTO public.fingerprints VALUES (-2226916995121437778, -809067901965030585);
INSERT INTO public.fingerprints VALUES (-809067901965030585, -809067901965030585);
INSERT INTO public.fingerprints VALUES (5303039978462868835, NULL);
INSERT INTO public.fingerprints VALUES (7171757125410853558, -809067901965030585);
INSERT INTO public.fingerprints VALUES (9106649477976968713, -809067901965030585);
INSERT INTO public.fingerprints VALUES (-7814025736530390858, NULL);
INSERT INTO public.fingerprints VALUES (-7602877574662874614, 6821821426644583395);
INSERT INTO public.fingerprints VALUES (-5643031708806565434, -481024938924428707);
INSERT INTO public.fingerprints VALUES (-2912730471713740713, -481024938924428707);
INSERT INTO public.fingerprints VALUES (-1220869319363190813, 6821821426644583395);
INSERT INTO public.fingerprints VALUES (-750091651073317938, -481024938924428707);
INSERT INTO public.fingerprints VALUES (-481024938924428707, -481024938924428707);
INSERT INTO public.fingerprints VALUES (641803326794694240, 6821821426644583395);
INSERT INTO public.fingerprints VALUES (3686751150651246724, -481024938924428707);
INSERT INTO public.fingerprints VALUES (6422517635832318493, 6821821426644583395);
INSERT INTO public.fingerprints VALUES (6821821426644583395, 6821821426644583395);
INSERT INTO public.fingerprints VALUES (-6419426774052944183, 589875456551642503);
INSERT INTO public.fingerprints VALUES (-5756207177564319278, 589875456551642503);
INSERT INTO public.fingerprints VALUES (-5092131615116778537, NULL);
INSERT INTO public.fingerprints VALUES (-2392258151055906472, 589875456551642503);
INSERT INTO public.fingerprints VALUES (589875456551642503, 589875456551642503);
INSERT INTO public.fingerprints VALUES (623643721558801381, 589875456551642503);


INSERT INTO public.forage_version VALUES ('0001');


INSERT INTO public.hosts VALUES (1, 'http://site.invalid', true, -161, -411, 16, 9, 5, 2, 0, 2.7266311169554314, 0.25, 1798904043.23345, 0, true, NULL, 'User-agent: *
Disallow: /private', 1798904043.233715, 0);


INSERT INTO public.leases VALUES (13, 1, 'forage-51f9cea8686b7fab', false, true);


INSERT INTO public.pages VALUES (1, 'http://site.invalid/', 'Notes', '3fc2118d352cbb01db0d8b015d9df5926e416c4b75379601277187da80329c6b', 2, 1, '2027-01-02T15:34:03+00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO public.pages VALUES (2, 'http://site.invalid/fur', 'Notes', '0288094a8e4e1160dc4f54619990f90d7218b33d6f30335bd6c86ed1e0f98c62', 2, 2, '2027-01-02T15:34:03+00:00', '"fur"', NULL, '2021-04-17', 'meta', 'high', NULL, NULL, NULL, false, NULL);
INSERT INTO public.pages VALUES (3, 'http://site.invalid/food', 'Notes', '51745fab7ea407dd061f14854221a7166d7488a4c95187f3892d95a71c96bd51', 2, 3, '2027-01-02T15:34:03+00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO public.pages VALUES (4, 'http://site.invalid/copy', 'Notes', '0288094a8e4e1160dc4f54619990f90d7218b33d6f30335bd6c86ed1e0f98c62', 2, 4, '2027-01-02T15:34:03+00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);
INSERT INTO public.pages VALUES (12, 'http://site.invalid/last', 'Notes', 'f07151dea74836dbbe5b4bf5913572455432b87d0594bef0abcf1547a9214e6d', 2, 9, '2027-01-02T15:34:03+00:00', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, false, NULL);


INSERT INTO public.passages VALUES (1, 2, 0, 0, 135, 'Sea otters keep warm in the fur way, clcbgl mthndk ddbdnp nmhghg fsrfsm rgbgpp gmtmpl kslmkm rgknhc mtlffb fdddrr rncdgf gnchlh hlglcf.', '', NULL, 0.9088770389851438, -809067901965030585);
INSERT INTO public.passages VALUES (2, 3, 0, 0, 279, '## Food

- Sea otters keep warm in the food way, llpccc rtnskb lsfhls phsmcn cthktf pttdkn glhctl nltkks hlksrg dskkll gmdlpm cllskt kslbdk ccskpt.
- Urchins graze in the kelp way, phbtkg nktfsd dmnssl hdtlbp lsgmcr fbskhm pngcth kpdbhf drdhcn hbhbbb bdkgng dlmhkc cglnlg cdmlsr.', 'Food', NULL, 0.9088770389851438, -481024938924428707);
INSERT INTO public.passages VALUES (3, 3, 1, 0, 279, '## Food

- Sea otters keep warm in the food way, llpccc rtnskb lsfhls phsmcn cthktf pttdkn glhctl nltkks hlksrg dskkll gmdlpm cllskt kslbdk ccskpt.
- Urchins graze in the kelp way, phbtkg nktfsd dmnssl hdtlbp lsgmcr fbskhm pngcth kpdbhf drdhcn hbhbbb bdkgng dlmhkc cglnlg cdmlsr.', 'Food', NULL, 0.8473820042915295, 6821821426644583395);
INSERT INTO public.passages VALUES (4, 4, 0, 0, 135, 'Sea otters keep warm in the fur way, clcbgl mthndk ddbdnp nmhghg fsrfsm rgbgpp gmtmpl kslmkm rgknhc mtlffb fdddrr rncdgf gnchlh hlglcf.', '', NULL, 0.9088770389851438, -809067901965030585);
INSERT INTO public.passages VALUES (5, 12, 0, 0, 136, 'Sea otters keep warm in the last way, dkllkg dslkss dsclhk dcrglr bbmldt fgntcm fknlrt mmmsfh tndnnd cghpnn drdndn llscbn tfsrrn gclkml.', '', NULL, 0.9088770389851438, 589875456551642503);


INSERT INTO public.questions VALUES (0, 'How do sea otters keep warm?', 16, '[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]', '[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]', 0.9088770389851438, 0);
INSERT INTO public.questions VALUES (1, 'What do urchins graze on?', 16, '[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]', '[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]', 0.8473820042915295, 6);


INSERT INTO public.urls VALUES (1, '1/', 1, 2, NULL, 300001, '\x004200000000000000000000000000000000c227000000000000000000800080', 0, '', '', '', '', 3, 0, NULL, NULL, 0, 0, 0, 0, NULL, NULL, '', '', false, 0, 0);
INSERT INTO public.urls VALUES (2, '1/fur', 1, 2, NULL, 258, '\x0000000000000000000000000000003c0000c22f00001caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (11, '1/excluded', 1, 5, 'matches --exclude', 359, '\x0000000000000000000000000000003c0000c22f772e1caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (3, '1/food', 1, 2, NULL, 359, '\x0000000000000000000000000000003c0000c22f772e1caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (4, '1/copy', 1, 2, NULL, 372, '\x0000000000000000000000000000003c0000c22f452f1caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (5, '1/old', 1, 6, 'redirects to http://site.invalid/fur', 131, '\x0000000000000000000000000000003c0000c22f13b01caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (6, '1/missing', 1, 3, 'HTTP 404 Not Found', 131, '\x0000000000000000000000000000003c0000c22f13b01caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (7, '1/forbidden', 1, 3, 'HTTP 403 Forbidden', -25, '\x0000000000000000000000000000003c0000c22f87b41caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (8, '1/members', 1, 3, 'the page asks for a login', -133, '\x0000000000000000000000000000003c0000c22f43b61caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (9, '1/app', 1, 3, 'empty without JavaScript; Jina Reader renders such pages (--reader jina)', -214, '\x0000000000000000000000000000003c0000c22f8cb71caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (10, '1/private', 1, 4, 'disallowed by robots.txt', -275, '\x0000000000000000000000000000003c0000c22f44b81caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (12, '1/last', 1, 2, NULL, -275, '\x0000000000000000000000000000003c0000c22f44b81caf0000000000800080', 0, '', 'more', '', '', 0, 1, 1, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', true, 0, 0);
INSERT INTO public.urls VALUES (14, '1/late1', 1, 0, NULL, -250, '\x0000000000000000000000000000003c0000d93090b766b20000000000800080', 0, '', 'more', '', '', 0, 2, 12, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', false, 0, 0);
INSERT INTO public.urls VALUES (15, '1/late2', 1, 0, NULL, -250, '\x0000000000000000000000000000003c0000d93090b766b20000000000800080', 0, '', 'more', '', '', 0, 2, 12, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', false, 0, 0);
INSERT INTO public.urls VALUES (16, '1/late3', 1, 0, NULL, -250, '\x0000000000000000000000000000003c0000d93090b766b20000000000800080', 0, '', 'more', '', '', 0, 2, 12, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', false, 0, 0);
INSERT INTO public.urls VALUES (13, '1/late0', 1, 1, NULL, -250, '\x0000000000000000000000000000003c0000d93090b766b20000000000800080', 0, '', 'more', '', '', 0, 2, 12, 'loopback', 1, 0, 0, 1, NULL, NULL, '', '', false, 0, 0);


INSERT INTO public.workers VALUES ('forage-51f9cea8686b7fab', 1798904043.109217, 0);


SELECT pg_catalog.setval('public.calls_id_seq', 1, false);


SELECT pg_catalog.setval('public.hosts_id_seq', 1, true);


SELECT pg_catalog.setval('public.inbox_id_seq', 1, false);


SELECT pg_catalog.setval('public.passages_id_seq', 5, true);


SELECT pg_catalog.setval('public.urls_id_seq', 16, true);


ALTER TABLE ONLY public.calls
    ADD CONSTRAINT calls_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.clusters
    ADD CONSTRAINT clusters_pkey PRIMARY KEY (key);


ALTER TABLE ONLY public.crawl
    ADD CONSTRAINT crawl_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.fingerprints
    ADD CONSTRAINT fingerprints_pkey PRIMARY KEY (fingerprint);


ALTER TABLE ONLY public.forage_version
    ADD CONSTRAINT forage_version_pkc PRIMARY KEY (version_num);


ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_origin_key UNIQUE (origin);


ALTER TABLE ONLY public.hosts
    ADD CONSTRAINT hosts_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.leases
    ADD CONSTRAINT leases_pkey PRIMARY KEY (url_id);


ALTER TABLE ONLY public.pages
    ADD CONSTRAINT pages_pkey PRIMARY KEY (url_id);


ALTER TABLE ONLY public.passages
    ADD CONSTRAINT passages_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.questions
    ADD CONSTRAINT questions_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.services
    ADD CONSTRAINT services_pkey PRIMARY KEY (name);


ALTER TABLE ONLY public.urls
    ADD CONSTRAINT urls_key_key UNIQUE (key);


ALTER TABLE ONLY public.urls
    ADD CONSTRAINT urls_pkey PRIMARY KEY (id);


ALTER TABLE ONLY public.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (name);


CREATE INDEX hosts_at_home ON public.hosts USING btree (id) WHERE home;


CREATE INDEX hosts_by_priority ON public.hosts USING btree (priority) WHERE (priority IS NOT NULL);


CREATE INDEX passages_by_family ON public.passages USING btree (family, score DESC, id);


CREATE UNIQUE INDEX passages_by_page ON public.passages USING btree (url_id, question_id, start);


CREATE INDEX passages_by_score ON public.passages USING btree (score DESC, id);


CREATE INDEX urls_by_kind ON public.urls USING btree (kind) WHERE (kind <> ''::text);


CREATE INDEX urls_by_stage ON public.urls USING btree (stage, id) WHERE (stage > 0);


CREATE INDEX urls_queued ON public.urls USING btree (host_id, score DESC, id) WHERE (stage = 0);




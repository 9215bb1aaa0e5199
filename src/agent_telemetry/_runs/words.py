"""The words that may leave the machine in the name of a guessed command, option or argument.

They are the words that at least two of 53 Python CLIs use in their names, with those of git, gh,
docker, kubectl, npm, aws and cargo, and a few more for formats and common verbs. Words that are
likely to be someone's value, such as a password or a person's or product's name, are left out.

This file holds only data. It is a module so that every packager includes it without being told.
"""

_TEXT = """
abort accept access account activate active add addr address after age agent algorithm alias aliases
all allow allowed allowlist always amend analysis analytics and annotate annotation api app append
apply apps archive args artifact artifacts as ascii ask assignee async at attach audit auth author
auto backend background backup base basic batch before bench beta bin binary bisect blame block
blocking body bootstrap branch branches break browse browser bucket buffer build builds by ca cache
cached calls cancel capabilities capture cd cert certfile certs chain change changed chars chat
check checkout checks ci ciphers clean cleanup clear cli client clone close cloud cluster cmd code
codes col collection color colors columns command commands comment comments commit commits common
compat compile complete completion components compose compress compute concurrency conf config
configure confirm conn connect connection console constraint container containers content context
continue control controller convert cookies copy core cors count cp cpu cpus create created cron csv
current cursor custom daemon dashboard data database dataset datasets date days db debug debugger
dedupe default defaults del delay delete delta dependencies dependency depends deploy deployment
deprecate deps depth desc describe description dest destination detach details detect dev diff
dimensions dir directory dirs disable disabled doc docs doctor done down downgrade download draft
drain drop dry dryrun dump duplicate duration edit editable embed emit empty enable enabled encoding
encryption end endpoint endpoints engine entry entrypoint env environment envs error errors event
events example exclude exec executable execute execution exist existing exists exit expand
experiment experimental experiments expiration expires explain export expose expression extension
extensions external extra extract extras factory fail failed failure failures false fast feature
features fetch field fields file filename files filter filters find first fix flavor fmt follow for
force foreground fork format forward fragment freeze from frozen full function functions gateway gc
generate get glob global gpu graceful graph grep group hard hash hashes head header headers
healthcheck heartbeat help hide history home hook hooks host hostname hosts hours html http http2 id
identity idle ids if ignore image images import in include incomplete index inference info infra
init input insecure inspect install installed installer instance instances integration interactive
interface internal interval invoke ip ips is isolation issue item items job jobs join json jsonl
keep key keyfile keyring keys keyword kill kind label language last launch legacy level lib library
license limit line lines link links lint list live load local location lock locked lockfile log
login logout logs long lookup ls make man managed manager manifest markdown markers match matching
max mcp memory merge message messages meta metadata method metric metrics migrate milestone mime min
minutes missing mode model models module modules mount move mtime multi mv name names namespace
namespaces ndjson network new newer newline next no nodes non noninteractive not note notebook notes
num object off offline offset ok old older omit on once oneline only op open option options order
org origin out outdated output override overrides overwrite owner pack package packages page pager
pages paginate parallel param parameter parameters params parent parse partial patch path paths
pattern patterns pause per persist pick pid pin ping pipeline pkg plain plan platform plugin plugins
point policy poll pool populate porcelain port post pr pre precision predict prefer prefetch prefix
prepare prepend pretty preview previous print prior priority private production profile progress
project projects promote prompt prompts provider provision proxy prune ps public publish pull purge
push put pyproject query queue quickstart quiet quota raw read ready reason rebase rebuild recipe
record recreate recursive redirect redirects ref reflog refresh region register registry reinstall
release reload relogin remote remove rename reopen repair replace replay replica repo report
repository request requests require required requirement requirements rerun reset resize resolution
resolve resolver resource resources response restart restore result results resume retain retries
retry reuse rev reverse revert review revision revoke rewrite rm rmi role roles rollback rollout
rotate routing rules ruleset run running runs runtime safe same sandbox save scale scan schedule
scheduler schema scm script scripts search second seconds section security seed selector semantic
serve server service services session set setting settings setup severity share shared shell short
show shutdown sign silent since single site size skill skills skip sleep snapshot soft sort sorted
source sources space span spec split sql ssh ssl stack stage staged start stash stat state static
stats status stdin step stop storage store strategy stream strict string strip style sub subdir
submodule subs suffix summarize summary suspend switch symlinks sync system table tag tags tail tar
target targets task tasks team temp template templates term terms test tests text than theme threads
threshold time timeout timestamp timestamps timing title to token toml tool tools top trace
traceback traces track transfer transform transport tree trigger truncate trusted tsv tty type types
tz ui uninstall unlink unlock unpause unpublish unset untag until unused up update updates upgrade
upload uploaded uri url urls usage use user username v2 validate validation value var variable vars
vendor venv verbose verbosity verify version versions view views volume wait warm warn warnings
watch web wheel where whoami why wide with without workdir worker workers workflow workspace
worktree write xml yaml yank yes
"""
WORDS = frozenset(_TEXT.split())

"""The threads behind parallel regions, as LLVM IR that needs only Linux's C library.

One region at a time owns the pool. It sets `left` to the number of members that are still to be taken, and takes some
itself, so it ends even if no worker comes. A region that finds the pool busy runs its members one after another.
"""

from __future__ import annotations

_MOST_WORKERS = 1023
# A thread that waits gives way to others after this many polls, and a worker goes to sleep after that many.
_POLLS_TO_YIELD, _POLLS_TO_SLEEP = 1 << 10, 1 << 19
# The bytes of a set of processors, and more than those of any `sem_t`.
_CPU_SET, _SEMAPHORE = 128, 64

_C_LIBRARY = {
    "atoi": "i32 @atoi(ptr)",
    "getenv": "ptr @getenv(ptr)",
    "getpid": "i32 @getpid()",
    "pthread_create": "i32 @pthread_create(ptr, ptr, ptr, ptr)",
    "pthread_join": "i32 @pthread_join(ptr, ptr)",
    "sched_getaffinity": "i32 @sched_getaffinity(i32, i64, ptr)",
    "sched_yield": "i32 @sched_yield()",
    "sem_init": "i32 @sem_init(ptr, i32, i32)",
    "sem_post": "i32 @sem_post(ptr)",
    "sem_wait": "i32 @sem_wait(ptr)",
}
_VARIABLES = {
    **dict.fromkeys(("busy", "left", "finished", "sleepers", "workers", "usual"), "i64"),
    # A member's function, its context, the size of the team, and its turn.
    "job": "{ ptr, ptr, i64, ptr }",
    "threads": f"[{_MOST_WORKERS} x ptr]",
    "semaphore": f"[{_SEMAPHORE} x i8]",
    "process": "i32",
}

_IDLE = f"""void @pyopt.idle(i64 %polls)
    %phase = urem i64 %polls, {_POLLS_TO_YIELD}
    %is.due = icmp eq i64 %phase, {_POLLS_TO_YIELD - 1}
    br i1 %is.due, label %yield, label %done
    yield: call i32 @sched_yield()
    br label %done
    done: ret void
"""
_AWAIT = """void @pyopt.await(ptr %counter, i64 %least)
    start: br label %poll
    poll:
    %polls = phi i64 [0, %start], [%more, %wait]
    %count = load atomic i64, ptr %counter acquire, align 8
    %is.there = icmp sge i64 %count, %least
    br i1 %is.there, label %done, label %wait
    wait: call void @pyopt.idle(i64 %polls)
    %more = add i64 %polls, 1
    br label %poll
    done: ret void
"""
# Runs members until none is left to take, and says whether it ran any. The job cannot change while one is unfinished.
_HELP = """i1 @pyopt.help()
    start: br label %look
    look:
    %ran = phi i1 [false, %start], [%ran, %claim], [true, %run]
    %left = load atomic i64, ptr @pyopt.left monotonic, align 8
    %has.work = icmp sgt i64 %left, 0
    br i1 %has.work, label %claim, label %done
    claim:
    %fewer = sub i64 %left, 1
    %outcome = cmpxchg ptr @pyopt.left, i64 %left, i64 %fewer acquire monotonic
    %is.mine = extractvalue { i64, i1 } %outcome, 1
    br i1 %is.mine, label %run, label %look
    run:
    %job = load { ptr, ptr, i64, ptr }, ptr @pyopt.job
    %function = extractvalue { ptr, ptr, i64, ptr } %job, 0
    %context = extractvalue { ptr, ptr, i64, ptr } %job, 1
    %team = extractvalue { ptr, ptr, i64, ptr } %job, 2
    %turn = extractvalue { ptr, ptr, i64, ptr } %job, 3
    %member = sub i64 %team, %left
    call void %function(ptr %context, i64 %member, i64 %team, ptr %turn)
    atomicrmw add ptr @pyopt.finished, i64 1 release
    br label %look
    done: ret i1 %ran
"""
# A worker that falls asleep just as a region starts misses that one. A negative `left` ends it.
_WORK = f"""ptr @pyopt.work(ptr %nothing)
    start: br label %poll
    poll:
    %polls = phi i64 [0, %start], [0, %poll], [%more, %wait], [0, %sleep]
    %ran = call i1 @pyopt.help()
    br i1 %ran, label %poll, label %idle
    idle:
    %left = load atomic i64, ptr @pyopt.left monotonic, align 8
    %is.over = icmp slt i64 %left, 0
    br i1 %is.over, label %done, label %wait
    wait: call void @pyopt.idle(i64 %polls)
    %more = add i64 %polls, 1
    %is.tired = icmp eq i64 %more, {_POLLS_TO_SLEEP}
    br i1 %is.tired, label %sleep, label %poll
    sleep: atomicrmw add ptr @pyopt.sleepers, i64 1 monotonic
    call i32 @sem_wait(ptr @pyopt.semaphore)
    br label %poll
    done: ret ptr null
"""
_WAKE = """void @pyopt.wake(i64 %count)
    start: br label %test
    test:
    %woken = phi i64 [0, %start], [%more, %post]
    %is.all = icmp eq i64 %woken, %count
    br i1 %is.all, label %done, label %post
    post: call i32 @sem_post(ptr @pyopt.semaphore)
    %more = add i64 %woken, 1
    br label %test
    done: ret void
"""
# Starts workers until there are so many, or the system has no more.
_HIRE = f"""void @pyopt.hire(i64 %wanted)
    br label %test
    test:
    %count = load i64, ptr @pyopt.workers
    %are.few = icmp ult i64 %count, %wanted
    %has.room = icmp ult i64 %count, {_MOST_WORKERS}
    %goes.on = and i1 %are.few, %has.room
    br i1 %goes.on, label %another, label %done
    another:
    %is.first = icmp eq i64 %count, 0
    br i1 %is.first, label %prepare, label %create
    prepare: call i32 @sem_init(ptr @pyopt.semaphore, i32 0, i32 0)
    %process = call i32 @getpid()
    store i32 %process, ptr @pyopt.process
    br label %create
    create:
    %thread = getelementptr ptr, ptr @pyopt.threads, i64 %count
    %error = call i32 @pthread_create(ptr %thread, ptr null, ptr @pyopt.work, ptr null)
    %has.failed = icmp ne i32 %error, 0
    br i1 %has.failed, label %done, label %hired
    hired:
    %more = add i64 %count, 1
    store i64 %more, ptr @pyopt.workers
    br label %test
    done: ret void
"""
# OMP_NUM_THREADS, or else the number of processors that the thread may use. It is found once.
_USUAL_SIZE = f"""i64 @pyopt.usual_size()
    %set = alloca i{8 * _CPU_SET}
    %known = load atomic i64, ptr @pyopt.usual monotonic, align 8
    %is.known = icmp ne i64 %known, 0
    br i1 %is.known, label %done, label %ask
    done: ret i64 %known
    ask:
    %text = call ptr @getenv(ptr @pyopt.variable)
    %is.set = icmp ne ptr %text, null
    br i1 %is.set, label %read, label %count
    read:
    %number = call i32 @atoi(ptr %text)
    %is.positive = icmp sgt i32 %number, 0
    br i1 %is.positive, label %found, label %count
    count: store i{8 * _CPU_SET} 1, ptr %set
    call i32 @sched_getaffinity(i32 0, i64 {_CPU_SET}, ptr %set)
    %bits = load i{8 * _CPU_SET}, ptr %set
    %ones = call i{8 * _CPU_SET} @llvm.ctpop.i{8 * _CPU_SET}(i{8 * _CPU_SET} %bits)
    %processors = trunc i{8 * _CPU_SET} %ones to i32
    br label %found
    found:
    %size = phi i32 [%number, %read], [%processors, %count]
    %wide = zext i32 %size to i64
    store atomic i64 %wide, ptr @pyopt.usual monotonic, align 8
    ret i64 %wide
"""
_PARALLEL = """void @pyopt.parallel(ptr %function, ptr %context, i64 %asked) noinline
    %turn = alloca i64, align 8
    store i64 0, ptr %turn
    %usual = call i64 @pyopt.usual_size()
    %has.asked = icmp sgt i64 %asked, 0
    %team = select i1 %has.asked, i64 %asked, i64 %usual
    %others = sub i64 %team, 1
    %is.alone = icmp eq i64 %others, 0
    br i1 %is.alone, label %alone, label %take
    take:
    %outcome = cmpxchg ptr @pyopt.busy, i64 0, i64 1 acquire monotonic
    %is.mine = extractvalue { i64, i1 } %outcome, 1
    br i1 %is.mine, label %together, label %alone
    together:
    %job.0 = insertvalue { ptr, ptr, i64, ptr } poison, ptr %function, 0
    %job.1 = insertvalue { ptr, ptr, i64, ptr } %job.0, ptr %context, 1
    %job.2 = insertvalue { ptr, ptr, i64, ptr } %job.1, i64 %team, 2
    %job = insertvalue { ptr, ptr, i64, ptr } %job.2, ptr %turn, 3
    store { ptr, ptr, i64, ptr } %job, ptr @pyopt.job
    store atomic i64 0, ptr @pyopt.finished monotonic, align 8
    store atomic i64 %others, ptr @pyopt.left release, align 8
    %sleepers = atomicrmw xchg ptr @pyopt.sleepers, i64 0 monotonic
    call void @pyopt.wake(i64 %sleepers)
    call void @pyopt.hire(i64 %others)
    call void %function(ptr %context, i64 0, i64 %team, ptr %turn)
    call i1 @pyopt.help()
    call void @pyopt.await(ptr @pyopt.finished, i64 %others)
    store atomic i64 0, ptr @pyopt.busy release, align 8
    ret void
    alone: br label %next
    next:
    %member = phi i64 [0, %alone], [%following, %next]
    call void %function(ptr %context, i64 %member, i64 %team, ptr %turn)
    %following = add i64 %member, 1
    %goes.on = icmp ult i64 %following, %team
    br i1 %goes.on, label %next, label %done
    done: ret void
"""
# Ends the workers before their code is unloaded, and keeps the pool busy for ever. A forked process has no workers.
_STOP = """void @pyopt.stop()
    %outcome = cmpxchg ptr @pyopt.busy, i64 0, i64 1 acquire monotonic
    %is.mine = extractvalue { i64, i1 } %outcome, 1
    %process = call i32 @getpid()
    %owner = load i32, ptr @pyopt.process
    %is.here = icmp eq i32 %process, %owner
    %can.stop = and i1 %is.mine, %is.here
    br i1 %can.stop, label %tell, label %done
    tell: store atomic i64 -1, ptr @pyopt.left seq_cst, align 8
    %count = load i64, ptr @pyopt.workers
    call void @pyopt.wake(i64 %count)
    br label %test
    test:
    %at = phi i64 [0, %tell], [%following, %join]
    %is.all = icmp eq i64 %at, %count
    br i1 %is.all, label %done, label %join
    join:
    %place = getelementptr ptr, ptr @pyopt.threads, i64 %at
    %thread = load ptr, ptr %place
    call i32 @pthread_join(ptr %thread, ptr null)
    %following = add i64 %at, 1
    br label %test
    done: ret void
"""


def _definition(text: str) -> str:
    head, *lines = map(str.strip, text.splitlines())
    return "\n  ".join([f"define linkonce_odr hidden {head} {{", *lines]) + "\n}"


# By name, or else by text. The objects of one library share one pool. Each variable has a cache line to itself.
POOL = {name: f"declare {text}" for name, text in _C_LIBRARY.items()}
POOL["pyopt.variable"] = '@pyopt.variable = private constant [16 x i8] c"OMP_NUM_THREADS\\00"'
POOL |= {
    f"pyopt.{name}": f"@pyopt.{name} = linkonce_odr hidden global {type} zeroinitializer, align 64"
    for name, type in _VARIABLES.items()
}
POOL |= {text: _definition(text) for text in (_IDLE, _AWAIT, _HELP, _WORK, _WAKE, _HIRE, _USUAL_SIZE, _PARALLEL, _STOP)}

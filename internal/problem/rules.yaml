# The first rule that fits gives the answer. docs/rules.md describes the keys. Each example is its rule's test: no
# earlier rule may take it.
rules:

  # Before any job runs, and around it.

  - name: dag-file
    ending: dag_error
    problem: bad_dag
    fault: submit
    repeats: true
    advice: Correct that line of the DAG file, and submit it again.
    example: {ending: dag_error}

  - name: submit-credential
    ending: refused_submission
    reason: &credential-words
      - '\b(?P<subject>proxy|token|ticket|credential|certificate)s?\b[^|/]{0,40}\b(expire|not found|missing|invalid|not valid|not available|is required)'
      - '\b(expired|invalid|missing|no|no valid|(find|get|read|load|generate)( an?| the| your)?) (\w+ )?(?P<subject>proxy|token|ticket|credential)s?\b'
      - '(?P<subject>kerberos|x509_?user_?proxy|scitoken)\w*:? .{0,40}(fail|error|expire)|\bunauthorized\b|auth(entication|orization)? failed|NoCredentialsError'
    problem: credential
    fault: submit
    repeats: true
    advice: Renew the credential, and submit again.
    example: {ending: refused_submission, reason: 'ERROR: proxy has expired', subject: proxy}

  - name: schedd-busy
    ending: refused_submission
    reason: 'failed to connect|can''t find address|timed out|MAX_JOBS_'
    problem: cannot_submit
    fault: submit
    release: true
    hint: The schedd was busy, full or down.
    advice: Submit again once condor_q answers, or with fewer jobs at a time.
    example: {ending: refused_submission, reason: 'Failed to connect to local queue manager'}

  - name: submit-crlf
    ending: refused_submission
    reason: 'CRLF'
    problem: cannot_execute
    fault: job
    repeats: true
    hint: The script has Windows (CRLF) line ends.
    advice: Run dos2unix on the script, and save it with Unix line ends from now on.
    example: {ending: refused_submission, reason: 'run.sh is a script with CRLF (DOS/Windows) line endings'}

  - name: submit-refused
    ending: refused_submission
    problem: cannot_submit
    fault: submit
    repeats: true
    advice: Correct the submit file; condor_submit -dry-run - FILE tries it without submitting.
    example: {ending: refused_submission}

  - name: script
    ending: script_failure
    problem: script_error
    fault: submit
    hint: DAGMan keeps what a script prints only if its SCRIPT line has DEBUG.
    advice: Run the script by hand in the DAG's folder to see why it fails.
    example: {ending: script_failure, stage: post, exit: 1}

  # People, and endings that follow from others.

  - name: removed-by-dagman
    ending: removal
    if: by_dagman
    problem: unknown
    fault: nobody
    secondary: true
    advice: Mend what went wrong before this.
    example: {ending: removal, by: dagman}

  - name: removed-with-dag
    ending: removal
    reason: 'OtherJobRemoveRequirements|DAG Abort|DAG Removed|Node Error|by DAGMan'
    problem: unknown
    fault: nobody
    secondary: true
    advice: Mend what went wrong before this.
    example: {ending: removal, reason: 'DAG Abort: DAG is exiting (by user ada)'}

  - name: by-person
    if: by_person
    problem: by_person
    fault: nobody
    advice: Ask whoever did it before you start the job again.
    example: {ending: removal, by: person}

  - name: held-by-person
    code: [1, 15]
    find: 'by user (?P<subject>[^\s)]+)'
    problem: by_person
    fault: nobody
    advice: Release the job with condor_release when it is wanted.
    example: {ending: hold, code: 1, reason: 'too much memory (by user ada)', subject: ada}

  - name: command-of-person
    ending: [hold, removal]
    reason: '\(by user (?P<subject>[^\s)]+)|python-initiated action'
    problem: by_person
    fault: nobody
    advice: Ask whoever did it before you start the job again.
    example: {ending: removal, reason: 'via condor_rm (by user ada)', subject: ada}

  - name: removed-while-held
    ending: removal
    reason: 'JobStatus ?=[=?]+ ?5|(held|hold) (for |state )?(too long|more than|longer)|being (held|in hold)'
    unless: 'JobStatus ?=[=?]+ ?2'
    problem: unknown
    fault: nobody
    secondary: true
    hint: A rule removed the job because it stayed on hold.
    advice: Mend what the job was held for, and submit it again.
    example: {ending: removal, reason: 'PeriodicRemove expression ''JobStatus == 5 && time() - EnteredCurrentStatus > 600'''}

  - name: spooling
    code: 16
    problem: unknown
    fault: nobody
    secondary: true
    advice: Wait for the input files to be spooled.
    example: {ending: hold, code: 16}

  - name: checkpoint-move
    code: 1025
    problem: evicted
    fault: nobody
    checkpoint: true
    release: true
    advice: Nothing needs doing.
    example: {ending: eviction, code: 1025}

  - name: checkpoint-exit
    ending: requeue
    exit: 85
    problem: evicted
    fault: nobody
    checkpoint: true
    release: true
    advice: Nothing needs doing.
    example: {ending: requeue, exit: 85}

  # Limits: by code, then by measured use where a rule names several, then by words.

  - name: memory-code
    code: [21, 34]
    subcode: 102
    problem: out_of_memory
    fault: job
    repeats: true
    subject: request_memory
    advice: Raise request_memory, and release or resubmit the job.
    example: {ending: hold, code: 34, subcode: 102}

  - name: disk-code
    code: [21, 34]
    subcode: 104
    problem: out_of_disk
    fault: job
    repeats: true
    subject: request_disk
    hint: Inputs, unpacked archives and outputs all count.
    advice: Raise request_disk, and release or resubmit the job.
    example: {ending: hold, code: 21, subcode: 104}

  - name: job-duration
    code: 46
    problem: out_of_time
    fault: job
    repeats: true
    subject: allowed_job_duration
    advice: Raise allowed_job_duration, and release the job.
    example: {ending: hold, code: 46}

  - name: execute-duration
    code: 47
    problem: out_of_time
    fault: job
    repeats: true
    subject: allowed_execute_duration
    advice: Raise allowed_execute_duration, and release the job.
    example: {ending: hold, code: 47}

  - name: input-too-large
    code: 32
    problem: out_of_disk
    fault: job
    repeats: true
    subject: max_transfer_input_mb
    advice: Send less, or fetch large inputs from a URL.
    example: {ending: hold, code: 32}

  - name: output-too-large
    code: 33
    problem: out_of_disk
    fault: job
    repeats: true
    subject: max_transfer_output_mb
    advice: Return less, or send large outputs to a URL.
    example: {ending: hold, code: 33}

  # Transfers come before words about limits, which the name of a file may hold.

  - name: transfer-credential
    stage: &transfer [input, output]
    reason: *credential-words
    unless: 'reading from .*\(errno'
    find: '(?P<subject>proxy|token|ticket)'
    problem: credential
    fault: submit
    repeats: true
    advice: Renew the token or proxy, and release the job.
    example: {ending: hold, code: 13, reason: 'Transfer input files failure: the token has expired', subject: token}

  - name: execute-disk-full
    stage: input
    reason: &full 'no space left|quota exceeded|not enough space on the disk|disk (is )?full'
    problem: out_of_disk
    fault: either
    subject: the host's disk
    advice: Raise request_disk; if one host alone fails, keep off it.
    example: {ending: hold, code: 13, reason: 'Transfer input files failure at execution point e1: (errno 28) No space left on device'}

  - name: submit-disk-full
    stage: output
    reason: *full
    problem: out_of_disk
    fault: submit
    repeats: true
    subject: the disk that takes the output
    advice: Free space where the outputs go, and release the job.
    example: {ending: hold, code: 12, reason: 'Transfer output files failure at access point a: Disk quota exceeded'}

  - name: input-absent
    stage: input
    reason:
      - 'reading from .*\(errno (2|13|20|21)\)'
    find: &file
      - 'URL file = (?P<subject>[^\s)]+)'
      - '(reading from|writing to)( file)? (?P<subject>.+?): \(errno'
      - '(open|access|create) ''?(?P<subject>/[^\s'']+?)''?:? '
    problem: missing_input
    fault: submit
    repeats: true
    hint: A relative path starts from the job's initial directory.
    advice: Put the file there or correct transfer_input_files, then run condor_release.
    example: {ending: hold, code: 13, reason: 'Transfer input files failure at access point a: reading from file /d/a b.csv: (errno 2) No such file or directory', subject: /d/a b.csv}

  - name: transfer-forbidden
    stage: *transfer
    reason: '\b40[13]\b:? \(?(forbidden|unauth)|(error|status|returned|code):? 40[13]\b|Authorization Error'
    find: *file
    problem: credential
    fault: submit
    repeats: true
    advice: Check the URL, and that your token gives access to it.
    example: {ending: hold, code: 13, reason: 'server returned 403 Forbidden ( URL file = osdf:///a/b )', subject: 'osdf:///a/b'}

  - name: url-absent
    stage: input
    reason: &gone 'no such file|not found|does ?n.t exist|does not exist|\b404\b|FileNotFound|no namespace found|cannot find the'
    unless: 'plugin.* not found|writing to'
    find: *file
    problem: missing_input
    fault: job
    repeats: true
    advice: Correct the URL or put the file there, then run condor_release.
    example: {ending: hold, code: 13, reason: 'error: 404 ( URL file = https://example.org/a )', subject: 'https://example.org/a'}

  - name: download-failed
    stage: input
    reason: 'URL file|using protocol|FILETRANSFER:'
    find: *file
    problem: missing_input
    fault: either
    release: true
    advice: Release the job; if it fails on every host, check the URL and its server.
    example: {ending: hold, code: 13, reason: 'Failed to connect ( URL file = https://example.org/a )'}

  - name: output-destination
    stage: output
    reason: 'writing to .*\(errno (2|13|20|21|30)\)'
    find: *file
    problem: missing_output
    fault: submit
    repeats: true
    advice: Make the folder that the output goes to, or let yourself write there, then run condor_release.
    example: {ending: hold, code: 12, reason: 'Transfer output files failure at access point a: writing to file /d/out/a: (errno 2) No such file or directory', subject: /d/out/a}

  - name: scratch-lost
    stage: output
    reason: 'reading from \S* ?\S*_condor_std(out|err): \(errno 2\)'
    problem: lost_start
    fault: either
    release: true
    hint: HTCondor's own files vanished from the job's folder. A job that deletes everything there does this too.
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: hold, code: 12, reason: 'Transfer output files failure: reading from file /x/_condor_stdout: (errno 2)'}

  - name: output-absent
    stage: output
    reason: # without the scratch folder, which differs for each start and is gone
      - 'reading from( file)? \S*/dir_\d+/(scratch/)?(?P<subject>.+?): \(errno (2|13)\)'
      - 'reading from .*\(errno (2|13)\)|no such file'
    find: *file
    problem: missing_output
    fault: job
    repeats: true
    may_hide: true
    hint: The program wrote it under another name, in another folder, or not at all.
    advice: Make transfer_output_files name what the program writes.
    example: {ending: hold, code: 13, reason: 'STARTER at 10.0.0.1 failed to send file(s): error reading from /x/dir_71/a.out: (errno 2) No such file or directory', subject: a.out}

  - name: upload-refused
    stage: output
    reason: 'already exists|\b404\b|no namespace found'
    find: *file
    problem: missing_output
    fault: job
    repeats: true
    advice: Correct the output's URL, or remove the file that is already there.
    example: {ending: hold, code: 12, reason: 'Transfer output files failure: object already exists'}

  - name: upload-failed
    stage: output
    reason: 'URL file|using protocol|FILETRANSFER:'
    find: *file
    problem: missing_output
    fault: either
    release: true
    advice: Release the job; if it fails on every host, check the output's URL and its server.
    example: {ending: hold, code: 12, reason: 'Transfer output files failure using protocol osdf: timed out'}

  - name: transfer-broken
    ending: &stopped [hold, eviction, removal, shadow_exception]
    stage: *transfer
    problem: lost_start
    fault: either
    release: true
    hint: The transfer of files broke off.
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: hold, code: 13, reason: 'Transfer input files failure: connection closed'}

  # The program cannot be started.

  - name: start-crlf
    if: crlf
    reason: &not-started 'failed to execute .[^ ]|exec format error|invalid interpreter'
    # The scratch folder differs for each job, and condor_exec.exe is HTCondor's name for any program.
    find: &program 'Failed to execute ''([^'']*/dir_\d+/(scratch/)?)?(condor_exec\.exe|(?P<subject>[^'']+))'
    problem: cannot_execute
    fault: job
    repeats: true
    hint: The script has Windows (CRLF) line ends.
    advice: Run dos2unix on the script, and save it with Unix line ends from now on.
    example: {ending: hold, code: 6, reason: 'Failed to execute ''/x/a.sh''', executable: {crlf: true}}

  - name: start-crlf-interpreter
    reason: 'interpreter \([^)]*(\r|\^M|\\r)'
    problem: cannot_execute
    fault: job
    repeats: true
    hint: The script has Windows (CRLF) line ends.
    advice: Run dos2unix on the script, and save it with Unix line ends from now on.
    example: {ending: hold, code: 6, reason: 'invalid interpreter (/bin/sh^M) specified'}

  - name: start-interpreter
    reason: 'invalid interpreter \((?P<subject>[^)]*)'
    problem: cannot_execute
    fault: either
    repeats: true
    hint: The interpreter on the script's first line is not on the host.
    advice: 'Make the first line name an interpreter that the hosts have, such as #!/usr/bin/env python3.'
    example: {ending: hold, code: 6, reason: 'invalid interpreter (/opt/py) specified on first line', subject: /opt/py}

  - name: start-no-interpreter
    if: no_interpreter
    reason: *not-started
    find: *program
    problem: cannot_execute
    fault: job
    repeats: true
    hint: 'The script has no #! line.'
    advice: 'Make #!/bin/bash, or the right interpreter, the very first line.'
    example: {ending: hold, code: 6, reason: 'Failed to execute ''/x/a.sh''', executable: {no_interpreter: true}}

  - name: start-absent
    if: absent
    reason: *not-started
    unless: 'exec format error|permission denied'
    find: *program
    problem: cannot_execute
    fault: job
    repeats: true
    advice: Correct the executable line of the submit file, or put the program there.
    example: {ending: hold, code: 6, reason: 'Failed to execute ''/x/a.sh''', executable: {absent: true}}

  - name: start-format
    reason: 'exec format error'
    find: *program
    problem: cannot_execute
    fault: either
    repeats: true
    hint: 'It is a script with no #! line, or a binary for another kind of machine.'
    advice: 'Start a script with a #! line; build a binary for the hosts'' system.'
    example: {ending: hold, code: 6, reason: 'Failed to execute ''/x/a'': (errno=8: ''Exec format error'')', subject: /x/a}

  - name: start-denied
    reason: 'Failed to execute ''.*permission denied'
    find: *program
    problem: cannot_execute
    fault: either
    repeats: true
    advice: Run chmod +x on the program.
    example: {ending: hold, code: 6, reason: 'Failed to execute ''/x/a'': (errno=13: ''Permission denied'')'}

  - name: start-failed
    reason: *program
    problem: cannot_execute
    fault: either
    repeats: true
    advice: Check that the program exists, and that its first line and line ends are right.
    example: {ending: hold, code: 6, reason: 'Failed to execute ''/x/dir_71/a'': (errno=2)', subject: a}

  # Limits that only a policy's words name.

  - name: memory-measured
    ending: *stopped
    if: over_memory
    reason: &memory-words
      - 'memory[ /]?(usage|limit|used|exceeded)|request_?memory|out.of.memory|\boom\b|ResidentSetSize|ImageSize|\bRSS\b'
      - '(exceed\w*|too much|more|excessive) (\w+ ){0,3}(memory|RAM)\b|used \S+ ?[MG]i?B of (memory|RAM)'
    problem: out_of_memory
    fault: job
    repeats: true
    subject: request_memory
    advice: Raise request_memory, and release or resubmit the job.
    example: {ending: hold, code: 26, reason: 'MemoryUsage > RequestMemory || DiskUsage > RequestDisk', memory_mb: {used: 3, limit: 2}}

  - name: disk-measured
    ending: *stopped
    if: over_disk
    reason: &disk-words 'disk[ /]?(usage|limit)|request_?disk|(exceed\w*|too much|more|excessive) (\w+ ){0,3}(disk|scratch)'
    problem: out_of_disk
    fault: job
    repeats: true
    subject: request_disk
    hint: Inputs, unpacked archives and outputs all count.
    advice: Raise request_disk, and release or resubmit the job.
    example: {ending: hold, code: 26, reason: 'MemoryUsage > RequestMemory || DiskUsage > RequestDisk', disk_kb: {used: 3, limit: 2}}

  - name: several-limits
    ending: *stopped
    reason:
      - 'expression ''.*(Memory|ResidentSet).*\|\|.*(Disk|Date|Time|Entered)'
      - 'expression ''.*(Disk|Date|Time|Entered).*\|\|.*(Memory|ResidentSet)'
    problem: unknown
    fault: job
    repeats: true
    advice: Compare the job's use of memory, disk and time with each part of the rule.
    example: {ending: hold, code: 26, reason: 'expression ''MemoryUsage > RequestMemory || DiskUsage > RequestDisk'''}

  - name: gpu-memory-policy
    ending: *stopped
    reason: 'GPUs? ?memory'
    problem: out_of_memory
    fault: job
    repeats: true
    subject: GPU memory
    advice: Ask for a larger GPU with gpus_minimum_memory, or use smaller batches.
    example: {ending: hold, code: 26, reason: 'GPU memory limit exceeded'}

  - name: memory-words
    ending: *stopped
    reason: *memory-words
    problem: out_of_memory
    fault: job
    repeats: true
    subject: request_memory
    advice: Raise request_memory, and release or resubmit the job.
    example: {ending: eviction, reason: 'Job has gone over cgroup memory limit of 100 megabytes.'}

  - name: disk-words
    ending: *stopped
    reason: *disk-words
    problem: out_of_disk
    fault: job
    repeats: true
    subject: request_disk
    hint: Inputs, unpacked archives and outputs all count.
    advice: Raise request_disk, and release or resubmit the job.
    example: {ending: hold, code: 26, reason: 'disk usage exceeded request_disk'}

  - name: memory-old-code
    code: 34
    subcode: 0
    problem: out_of_memory
    fault: job
    repeats: true
    subject: request_memory
    advice: Raise request_memory, and release or resubmit the job.
    example: {ending: hold, code: 34}

  - name: duration-words
    ending: *stopped
    reason: 'allowed execute duration'
    problem: out_of_time
    fault: job
    repeats: true
    subject: allowed_execute_duration
    advice: Raise that limit in the submit file, and release the job.
    example: {ending: eviction, reason: 'The job exceeded allowed execute duration of 1:00:00'}

  - name: job-duration-words
    ending: *stopped
    reason: 'allowed job duration'
    problem: out_of_time
    fault: job
    repeats: true
    subject: allowed_job_duration
    advice: Raise that limit in the submit file, and release the job.
    example: {ending: eviction, reason: 'The job exceeded allowed job duration of 1:00:00'}

  - name: idle-policy
    ending: [hold, removal]
    reason: 'JobStatus ?=[=?]+ ?1\b|idle (for )?too long'
    unless: 'JobStatus ?=[=?]+ ?2|Num\w+Starts|JobRunCount'
    problem: never_starts
    fault: job
    repeats: true
    advice: Run condor_q -better-analyze to see what matches no machine.
    example: {ending: hold, code: 3, reason: 'expression ''JobStatus == 1 && time() - QDate > 86400'''}

  - name: no-progress-policy
    ending: *stopped
    reason: '\bno (cpu|progress)|not making progress|low cpu|\bhung\b'
    problem: hung
    fault: either
    advice: Find what the program waits for, and release the job.
    example: {ending: hold, code: 26, reason: 'Job used no CPU for 4 hours'}

  - name: time-words
    ending: *stopped
    reason:
      - 'wall ?(clock|time)|run ?time[ /](limit|exceeded|of|longer)|(complete|finish) (with)?in \d|max\w* ?run ?time|time ?limit|cpu time|JobDurationCategory|expected.lifetime'
      - '(exceed\w*|maximum|excessive) (\w+ ){0,3}(run ?|life)?time\b|(ran|run|running) (for )?(too long|more than|longer)'
      - '(EnteredCurrentStatus|StartDate|StartExecutingDate)[ )]*>'
    unless: 'proxy|token|JobLease'
    problem: out_of_time
    fault: job
    repeats: true
    subject: a time limit of the pool or the job
    hint: 'Pools name this limit differently: +JobFlavour, +MaxRuntime, +JobDurationCategory, --expected-lifetime.'
    advice: Ask for more time in the pool's way, or split the work into shorter jobs.
    example: {ending: removal, reason: 'Job removed by SYSTEM_PERIODIC_REMOVE: wall time exceeded'}

  # Credentials, containers and the submit side.

  - name: credential-code
    code: 4
    find: '(?P<subject>proxy|token|ticket)'
    problem: credential
    fault: submit
    repeats: true
    advice: Renew the token, proxy or ticket, and release the job.
    example: {ending: hold, code: 4, reason: 'Proxy about to expire', subject: Proxy}

  - name: image-absent
    reason: 'manifest unknown|manifest for .* not found|pull access denied|repository does not exist|invalid reference format|unable to find image'
    find: '(image|manifest for|denied for) (?P<subject>[^\s,]+)'
    problem: missing_input
    fault: job
    repeats: true
    advice: Correct the image's name and tag, and make sure that it is public.
    example: {ending: hold, code: 35, reason: 'Cannot pull image a/b:1 manifest unknown', subject: 'a/b:1'}

  - name: credential-words
    ending: *stopped
    reason: *credential-words
    problem: credential
    fault: submit
    repeats: true
    advice: Renew the token, proxy or ticket, and release the job.
    example: {ending: hold, code: 26, reason: 'Job credentials are missing'}

  - name: image-unreachable
    reason:
      - 'unable to access the \w+ image:? (?P<subject>\S+)'
      - 'could not open image (?P<subject>\S+): .*no such file'
    problem: missing_input
    fault: either
    advice: If it fails on every host, correct the image's path; otherwise keep off those hosts.
    example: {ending: shadow_exception, reason: 'Unable to access the Singularity image: /cvmfs/a/b', subject: /cvmfs/a/b}

  - name: container
    ending: *stopped
    reason: 'singularity|apptainer|docker|container|pull image'
    problem: lost_start
    fault: either
    release: true
    hint: The container could not be set up.
    advice: If it fails on every host, check the image and its mounts; otherwise keep off those hosts.
    example: {ending: eviction, code: 45, reason: 'Singularity test failed'}

  - name: submit-input
    code: [8, 10, 14]
    find: '(directory|open) ''?(?P<subject>/[^\s'':]+)'
    problem: missing_input
    fault: submit
    repeats: true
    advice: Put the file or folder there, then run condor_release.
    example: {ending: hold, code: 14, reason: 'Cannot access initial working directory /d/a: No such file', subject: /d/a}

  - name: submit-output
    code: [7, 9, 22]
    find: *file
    problem: missing_output
    fault: submit
    repeats: true
    advice: Make the folder for the output, error and log files, then run condor_release.
    example: {ending: hold, code: 7, reason: 'Failed to open ''/d/logs/a.out'' as standard output', subject: /d/logs/a.out}

  - name: start-code
    code: 6
    problem: cannot_execute
    fault: either
    repeats: true
    advice: Check that the program exists, and that its first line and line ends are right.
    example: {ending: hold, code: 6}

  - name: held-on-exit
    ending: [hold, removal]
    reason: 'On_?Exit_?Hold|Exit(Code|BySignal|Status)|non-?zero exit|exited with'
    problem: program_error
    fault: either
    may_hide: true
    hint: The job's own rule holds it when it exits badly.
    advice: Read the job's error file, and mend what it names.
    example: {ending: hold, code: 3, reason: 'The job attribute OnExitHold expression ''ExitCode != 0'''}

  - name: too-many-starts
    ending: [hold, removal]
    reason: 'Num(Job|Shadow)Starts|JobRunCount|NumHolds|Starts/limit|too many (re)?(starts|times|attempts)|restarted|run count'
    problem: unknown
    fault: either
    secondary: true
    hint: A rule stopped the job for starting too often.
    advice: Mend what ended the earlier starts, and release the job.
    example: {ending: hold, code: 26, reason: 'expression ''NumJobStarts > 10'''}

  - name: policy-undefined
    code: [5, 27]
    problem: cannot_submit
    fault: job
    repeats: true
    advice: Correct the expression that the reason names; =?= is safe with undefined attributes.
    example: {ending: hold, code: 5}

  # The execute side lost the job, or took its slot back.

  - name: preempted
    code: [1010, 1011, 1013, 1014, 1015, 1016, 1017, 1018, 1019, 1037]
    problem: evicted
    fault: nobody
    release: true
    advice: Let the job run again. If it never gets to its end, make it shorter or let it checkpoint.
    example: {ending: eviction, code: 1019}

  - name: vacated
    code: [1000, 1001, 1004, 1009, 1022, 1023]
    problem: evicted
    fault: nobody
    release: true
    hint: A rule, a person or the schedd vacated the job.
    advice: Let the job run again. If it never gets to its end, make it shorter or let it checkpoint.
    example: {ending: eviction, code: 1001}

  - name: host-not-ready
    code: [1006, 1008, 1012, 1020, 1021, 1024, 1026, 1027, 1028, 1029, 1030, 1031, 1032, 1033, 1034, 1035, 1036]
    problem: lost_start
    fault: execute
    release: true
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: eviction, code: 1024}

  - name: host-words
    ending: *stopped
    reason: 'disconnected|reconnect|not found at execution machine|scratch dir|failed to create a user|can no longer talk'
    problem: lost_start
    fault: execute
    release: true
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: eviction, reason: 'Job disconnected too long'}

  - name: set-up-failed
    code: [11, 18, 19, 23, 24, 25, 35, 44, 45, 1002, 1003, 1007]
    problem: lost_start
    fault: either
    release: true
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: eviction, code: 1007}

  - name: lost-connection
    ending: lost_connection
    problem: lost_start
    fault: execute
    release: true
    hint: The host, its pilot or the network went away.
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: lost_connection}

  - name: shadow-exception
    ending: shadow_exception
    problem: lost_start
    fault: either
    release: true
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: shadow_exception}

  - name: starter-error
    ending: eviction
    reason: '^(Reason: )?Error from '
    problem: lost_start
    fault: either
    release: true
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: eviction, reason: 'Error from slot1@e1: no luck'}

  - name: evicted
    ending: eviction
    problem: evicted
    fault: nobody
    release: true
    advice: Let the job run again. If it never gets to its end, make it shorter or let it checkpoint.
    example: {ending: eviction, ran: true}

  - name: other-reason
    ending: [hold, removal]
    problem: unknown
    fault: either
    advice: Do what the reason says, or show it to the pool's help desk.
    example: {ending: hold, code: 26, reason: 'Your project is closed'}

  # From here on, the program ended by itself. Signals that say enough come first.

  - name: illegal-instruction
    signal: 4
    problem: wrong_hardware
    fault: either
    repeats: true
    hint: The program was built for a newer CPU than this host has.
    advice: Build the program without -march=native, or require newer CPUs, as with Microarch >= "x86_64-v3".
    example: {ending: exit, exit: 132}

  - name: killed-at-memory
    signal: 9
    if: near_memory
    problem: out_of_memory
    fault: job
    repeats: true
    subject: request_memory
    hint: It was killed at or near the memory that it asked for.
    advice: Raise request_memory, and release or resubmit the job.
    example: {ending: exit, signal: 9, memory_mb: {used: 1900, limit: 2048}}

  - name: killed-at-time
    signal: [9, 15]
    if: over_time
    problem: out_of_time
    fault: job
    repeats: true
    advice: Ask for more time in the pool's way, or split the work into shorter jobs.
    example: {ending: exit, signal: 15, seconds: {used: 61, limit: 60}}

  - name: cpu-time
    signal: 24
    problem: out_of_time
    fault: job
    repeats: true
    subject: CPU time
    advice: Ask for more time in the pool's way, or split the work into shorter jobs.
    example: {ending: exit, signal: 24}

  - name: file-size
    signal: 25
    problem: out_of_disk
    fault: job
    repeats: true
    subject: the size of one file
    advice: Write smaller files.
    example: {ending: exit, signal: 25}

  # What the error line says.

  - name: crlf-words
    error: '\\r[''’]?: (no such|not found|command not|bad interp|invalid|numeric)|\^M:|unexpected token .*\\r'
    problem: cannot_execute
    fault: job
    repeats: true
    hint: The script has Windows (CRLF) line ends.
    advice: Run dos2unix on the script, and save it with Unix line ends from now on.
    example: {ending: exit, exit: 127, error: '/usr/bin/env: ''python3\r'': No such file or directory'}

  - name: crlf-file
    exit: [126, 127]
    if: crlf
    problem: cannot_execute
    fault: job
    repeats: true
    hint: The script has Windows (CRLF) line ends.
    advice: Run dos2unix on the script, and save it with Unix line ends from now on.
    example: {ending: exit, exit: 127, executable: {crlf: true}}

  - name: bad-interpreter
    error:
      - '(?P<subject>\S+): bad interpreter'
      - 'env: (?P<subject>\S+): no such file'
      - '(?P<subject>\S+): cannot execute: required file'
    problem: cannot_execute
    fault: either
    repeats: true
    advice: Make the first line name an interpreter that the hosts have.
    example: {ending: exit, exit: 126, error: 'sh: ./a: /opt/py: bad interpreter: No such file or directory', subject: '/opt/py'}

  - name: not-executable
    exit: 126
    find: '(?P<subject>\S+): (permission|cannot)'
    error: 'permission denied|cannot execute|exec format'
    problem: cannot_execute
    fault: either
    repeats: true
    advice: Run chmod +x on the program, and check that it is built for the hosts' system.
    example: {ending: exit, exit: 126, error: 'a.sh: line 2: ./fit: Permission denied', subject: './fit'}

  - name: gpu-memory
    error: '(cuda|hip|gpu).{0,30}out.of.memory|cudaErrorMemoryAllocation|CUBLAS_STATUS_ALLOC_FAILED|OOM when allocating|RESOURCE_EXHAUSTED: out of'
    problem: out_of_memory
    fault: either
    repeats: true
    subject: GPU memory
    hint: It is the GPU's memory, which request_memory does not raise.
    advice: Use smaller batches, or ask for a larger GPU with gpus_minimum_memory.
    example: {ending: exit, exit: 1, error: 'RuntimeError: CUDA out of memory.'}

  - name: java-heap
    error: 'java heap space|GC overhead limit'
    problem: out_of_memory
    fault: job
    repeats: true
    subject: Java's heap
    advice: Raise Java's -Xmx, and keep request_memory above it.
    example: {ending: exit, exit: 1, error: 'java.lang.OutOfMemoryError: Java heap space'}

  - name: allocation-failed
    error: 'MemoryError|bad_alloc|out of memory|oom.kill|(cannot|can''t|unable to|failed to|could not) allocate|insufficient (virtual )?memory|memory (exhausted|allocation (of \d+ bytes )?failed)'
    problem: out_of_memory
    fault: job
    repeats: true
    subject: request_memory
    advice: Raise request_memory, and release or resubmit the job.
    example: {ending: exit, exit: 1, error: 'MemoryError'}

  - name: quota
    error: 'quota exceeded'
    problem: out_of_disk
    fault: submit
    repeats: true
    subject: a quota
    advice: Free space in the folder that the job writes to, or ask for a larger quota.
    example: {ending: exit, exit: 1, error: 'OSError: [Errno 122] Disk quota exceeded'}

  - name: disk-full
    error: *full
    problem: out_of_disk
    fault: either
    subject: a full disk
    advice: If one host alone fails, keep off it; otherwise raise request_disk or free the disk that the job writes to.
    example: {ending: exit, exit: 1, error: 'cp: error writing a: No space left on device'}

  - name: illegal-words
    error: 'illegal instruction|SIGILL|(support|use|requires?) (\w+ )?AVX|CPU (ISA level is lower|does not support)'
    problem: wrong_hardware
    fault: either
    repeats: true
    hint: The program was built for a newer CPU than this host has.
    advice: Build the program without -march=native, or require newer CPUs, as with Microarch >= "x86_64-v3".
    example: {ending: exit, exit: 1, error: 'a.sh: line 2: 7 Illegal instruction fit'}

  - name: no-gpu
    error:
      - 'no CUDA.(capable device|GPUs)|no NVIDIA driver|driver version is insufficient|NVIDIA driver .*too old|no kernel image'
      - 'CUDA_ERROR_(NO_DEVICE|UNKNOWN)|CUDA (unknown|driver init)|uncorrectable ECC|busy or unavailable|nvml error|NVIDIA-SMI has failed|is_available\(\) is False'
    problem: wrong_hardware
    fault: either
    repeats: true
    subject: GPU
    hint: The host has no GPU that this program can use.
    advice: Set request_gpus, and gpus_minimum_capability or gpus_minimum_runtime to what the program needs.
    example: {ending: exit, exit: 1, error: 'RuntimeError: No CUDA GPUs are available'}

  - name: old-system
    error:
      - 'version .(?P<subject>(GLIBC|CXXABI|GFORTRAN|GOMP)[\w.]+). not found'
      - 'UnsupportedClassVersionError|kernel too old'
    problem: missing_software
    fault: either
    repeats: true
    hint: The program was built on a newer system than the host's.
    advice: Run in a container, or require the system that the program was built on.
    example: {ending: exit, exit: 1, error: 'a: /lib/libc.so.6: version `GLIBC_2.34'' not found (required by a)', subject: 'GLIBC_2.34'}

  - name: library
    error:
      - '(?P<subject>[^\s:]+): cannot open shared object'
      - 'shared libraries: (?P<subject>[^\s:]+)'
      - 'undefined symbol: (?P<subject>\S+)'
      - 'unable to load shared object (?P<subject>[^\s:]+)'
      - 'Library not loaded: (?P<subject>\S+)'
      - 'UnsatisfiedLinkError|DLL load failed'
    problem: missing_software
    fault: either
    repeats: true
    advice: Send the library with the job, or run in a container that has it.
    example: {ending: exit, exit: 1, error: 'a: error while loading shared libraries: libq.so.1: cannot open shared object file', subject: 'libq.so.1'}

  - name: module
    error:
      - 'No module named (?P<subject>\S+)'
      - 'no package called (?P<subject>\S+)'
      - 'Can''t locate (?P<subject>\S+) in @INC'
      - '(NoClassDefFoundError|ClassNotFoundException): (?P<subject>\S+)'
      - 'Package (?P<subject>\S+) (not found in|is required but)'
      - '(cannot find module|cannot load such file --|find or load main class|unable to access jarfile) (?P<subject>\S+)'
    problem: missing_software
    fault: either
    repeats: true
    hint: What is installed on the submit host is not on the hosts that run jobs.
    advice: Install it in the environment or container that the job uses, and send that with the job.
    example: {ending: exit, exit: 1, error: 'ModuleNotFoundError: No module named ''tides''', subject: 'tides'}

  - name: environment
    error:
      - '(find conda environment|not a conda environment|module\(s\) are unknown|locate a modulefile for):? (?P<subject>\S+)'
      - 'conda init|no codec search functions|failed to get the Python codec|libmwlaunchermain|MATLAB Runtime'
    problem: missing_software
    fault: either
    repeats: true
    advice: Send the environment with the job, or run in a container that has it.
    example: {ending: exit, exit: 1, error: 'EnvironmentNameNotFound: Could not find conda environment: sea', subject: 'sea'}

  - name: program-absent
    error:
      - '\d: (exec: )?(?P<subject>\./\S+): (no such file|not found)'
      - 'python[\d.]*: can''t open file (?P<subject>[^\s:]+)'
    problem: cannot_execute
    fault: either
    repeats: true
    advice: Add the program to transfer_input_files, or correct its path.
    example: {ending: exit, exit: 127, error: 'a.sh: line 2: ./fit: No such file or directory', subject: './fit'}

  - name: command
    error:
      - '(?P<subject>[^\s:]+): command not found'
      - '(\d|exec): (?P<subject>[^\s:]+): not found'
      - '(?P<subject>\S+): executable file not found'
      - '(?P<subject>\S+) is not recognized as an internal'
      - 'line \d+: (?P<subject>\S*(/bin/|/cvmfs/|activate|conda\.sh)\S*): no such file'
    problem: missing_software
    fault: either
    repeats: true
    hint: A job does not get the PATH of your shell.
    advice: Send the program with the job, give its full path, or run in a container that has it.
    example: {ending: exit, exit: 127, error: 'a.sh: line 2: fit: command not found', subject: 'fit'}

  - name: mount
    error: 'stale (NFS )?file handle|transport endpoint is not connected|input/output error'
    find: '[ ''](?P<subject>/[^\s:'']+)'
    problem: missing_software
    fault: execute
    hint: A file system on the host is not mounted or is failing.
    advice: Keep off that host, and tell its administrator.
    example: {ending: exit, exit: 1, error: 'a: cannot open /data/a: Stale file handle', subject: '/data/a'}

  - name: cvmfs
    error:
      - '(?P<subject>/cvmfs/[^/\s]+)\S*: no such file'
      - 'no such file or directory: ''(?P<subject>/cvmfs/[^/\s'']+)'
    problem: missing_software
    fault: either
    repeats: true
    advice: Require hosts that have this CVMFS repository, and check the path.
    example: {ending: exit, exit: 1, error: 'ls: /cvmfs/a.example.org/b: No such file or directory', subject: '/cvmfs/a.example.org'}

  - name: program-credential
    error: *credential-words
    unless: 'syntax|parse|(unexpected|error|invalid) token|KeyError|ValueError|JSON'
    problem: credential
    fault: submit
    repeats: true
    advice: Renew the token, proxy or ticket, and submit again.
    example: {ending: exit, exit: 1, error: 'Error: your proxy has expired', subject: 'proxy'}

  - name: container-in-job
    error: 'container creation failed|OCI runtime|failed to create (user|mount) namespace|nvidia-container-cli'
    problem: lost_start
    fault: either
    release: true
    hint: The container could not be set up.
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: exit, exit: 1, error: 'FATAL: container creation failed: mount error'}

  - name: file-absent
    error: 'FileNotFound|NoSuchFileException|no such file or directory|file \S+ (does not exist|not found)|404:? Not Found|returned error: 404|\[3011\]'
    unless: 'cannot (stat|create|remove|access|move)|for writing'
    find:
      - 'directory: ''(?P<subject>[^'']+)'
      - '(Exception:|open file|open image|open|file) (?P<subject>\S*[./]\w[^\s:]*)'
      - '(?P<subject>[^\s:]+): (cannot open: )?no such file'
    problem: missing_input
    fault: either
    repeats: true
    hint: A job starts in an empty folder, with only the files that were sent to it.
    advice: Add the file to transfer_input_files, or correct its path in the program.
    example: {ending: exit, exit: 1, error: 'FileNotFoundError: [Errno 2] No such file or directory: ''a.csv''', subject: 'a.csv'}

  # Nothing more is known than the signal or the exit code.

  - name: command-killed
    exit: 137
    problem: out_of_memory
    fault: either
    hint: Exit code 137 is a kill by signal 9, most often for memory. A sudden peak is not measured.
    advice: Compare the job's memory with request_memory, and raise that if they are close.
    example: {ending: exit, exit: 137}

  - name: killed-words
    error: '\d Killed\b|^Killed$'
    problem: out_of_memory
    fault: either
    hint: A command in the script was killed, which is most often for memory.
    advice: Compare the job's memory with request_memory, and raise that if they are close.
    example: {ending: exit, exit: 1, error: 'a.sh: line 5: 7 Killed fit'}

  - name: killed
    signal: 9
    problem: crash
    fault: either
    hint: Signal 9 comes from outside the program, often for a peak of memory too short to be measured.
    advice: Try again with a larger request_memory; if one host alone does this, keep off it.
    example: {ending: exit, signal: 9}

  - name: told-to-stop
    signal: [1, 2, 15]
    problem: crash
    fault: either
    release: true
    hint: Something outside the program told it to stop.
    advice: Let the job try again; if one host keeps doing this, keep off it.
    example: {ending: exit, signal: 15}

  - name: signal
    if: signalled
    problem: crash
    fault: either
    advice: Run the program by hand on the same input, in a debugger if need be.
    example: {ending: exit, signal: 11}

  - name: crash-words
    error: 'segmentation (fault|violation)|SIGSEGV|bus error|core dumped|double free'
    problem: crash
    fault: either
    advice: Run the program by hand on the same input, in a debugger if need be.
    example: {ending: exit, exit: 1, error: 'a.sh: line 2: 7 Segmentation fault fit'}

  - name: network
    error: &network
      - 'timed? ?out|connection (refused|reset|closed)|no route to host|network is unreachable|broken pipe|failed to connect'
      - 'could not resolve|name resolution|name or service not known|no such host|too slow|slow ?transfer|expected size'
      - 'service unavailable|bad gateway|too many requests|(error|status|returned|code):? 50[0234]\b'
    problem: program_error
    fault: either
    release: true
    hint: The program could not reach a server.
    advice: Try again; if it keeps failing, check the server that the program calls.
    example: {ending: exit, exit: 1, error: 'curl: (7) Connection refused'}

  - name: exit-126
    exit: 126
    problem: cannot_execute
    fault: either
    repeats: true
    hint: A shell exits 126 when it finds a command but cannot run it.
    advice: Run chmod +x on the program that the script calls.
    example: {ending: exit, exit: 126}

  - name: exit-127
    exit: 127
    problem: missing_software
    fault: either
    repeats: true
    hint: Exit code 127 means that a command or library was not found.
    advice: Send the missing command or library with the job, or run in a container that has it.
    example: {ending: exit, exit: 127}

  - name: exit-124
    exit: 124
    problem: out_of_time
    fault: either
    subject: the timeout command
    hint: The timeout command exits 124.
    advice: Raise the limit of the timeout command in the job's script.
    example: {ending: exit, exit: 124}

  - name: mistake
    error:
      - '\b(Syntax|Indentation|Name|Type|Value|Key|Index|Attribute|ZeroDivision|Assertion|UnboundLocal|Bounds|Method|UndefVar|Domain)Error'
      - '(NumberFormat|Arithmetic|NullPointer|OutOfBounds|IllegalArgument|NoSuchElement)Exception|std::(invalid_argument|out_of_range)'
      - 'subscript out of bounds|non-numeric argument|object \S+ not found|could not find function|unexpected symbol'
      - 'unbound variable|syntax error|division by (0|zero)|expression expected|unrecognized arguments|index out of range'
    problem: program_error
    fault: job
    repeats: true
    advice: Correct the program or its input; another try would fail alike.
    example: {ending: exit, exit: 1, error: 'KeyError: ''depth'''}

  - name: bad-exit
    if: failed
    problem: program_error
    fault: either
    advice: Read the job's error file, and run the program by hand on the same input.
    example: {ending: exit, exit: 1}

  - name: requeued
    ending: requeue
    problem: unknown
    fault: nobody
    hint: The job's own rule put it back in the queue.
    advice: Check that on_exit_remove lets a finished job leave the queue.
    example: {ending: requeue}

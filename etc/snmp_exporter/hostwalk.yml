# A module for snmp_exporter 0.21 that reads hostwalk-agent. Use it as --config.file, or append it to snmp.yml,
# and scrape /snmp?module=hostwalk&target=HOST.
#
# Metrics keep HOSTWALK-MIB's names and units: sizes are KiB, and percentages are hundredths (2550 is 25.5%).
# CPU by name, in percent of one CPU, is rate(hwNameCpuTime[5m]). Commands are left out, as there is no
# bound to the series that they would make.
hostwalk:
  version: 2
  auth:
    community: public
  walk:
    - 1.3.6.1.4.1.8072.9999.9999.25.3  # hwNameTable
    - 1.3.6.1.4.1.8072.9999.9999.25.6  # hwMemory
    - 1.3.6.1.4.1.8072.9999.9999.25.7  # hwActivity
    - 1.3.6.1.4.1.8072.9999.9999.25.8  # hwPoolTable
    - 1.3.6.1.4.1.8072.9999.9999.25.9  # hwNodeTable
    - 1.3.6.1.4.1.8072.9999.9999.25.11  # hwUserTable
    - 1.3.6.1.4.1.8072.9999.9999.25.12  # hwServiceTable
  get:
    - 1.3.6.1.4.1.8072.9999.9999.25.2.3.0  # hwHostBusyTime
    - 1.3.6.1.4.1.8072.9999.9999.25.2.4.0  # hwCpuCount
    - 1.3.6.1.4.1.8072.9999.9999.25.2.5.0  # hwVisibility
  metrics:
    - name: hwHostBusyTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.2.3
      type: counter
      help: The time that all CPUs together have been busy, in centiseconds.
    - name: hwCpuCount
      oid: 1.3.6.1.4.1.8072.9999.9999.25.2.4
      type: gauge
      help: The CPUs that are online.
    - name: hwVisibility
      oid: 1.3.6.1.4.1.8072.9999.9999.25.2.5
      type: gauge
      help: 1 if the agent sees every process, 2 if some are hidden from it.

    - name: hwNameCount
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.3
      type: gauge
      help: The processes of a name, without zombies.
      indexes: &name
        - {labelname: name, type: DisplayString}
    - name: hwNameThreads
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.4
      type: gauge
      help: The threads of a name.
      indexes: *name
    - name: hwNameCpuTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.5
      type: counter
      help: The CPU time of a name, with its processes that have exited, in centiseconds.
      indexes: *name
    - name: hwNameCpuPercent
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.6
      type: gauge
      help: The recent CPU use of a name, in hundredths of a percent of one CPU.
      indexes: *name
    - name: hwNameRss
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.7
      type: gauge
      help: The sum of the resident set sizes of a name, in KiB.
      indexes: *name
    - name: hwNamePss
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.8
      type: gauge
      help: The sum of the proportional set sizes of a name, in KiB, if the agent is set to serve it.
      indexes: *name
    - name: hwNameSwap
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.9
      type: gauge
      help: The private memory of the processes of a name that is swapped out, in KiB.
      indexes: *name
    - name: hwNameRead
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.10
      type: counter
      help: What a name has read from the disks, in KiB.
      indexes: *name
    - name: hwNameWritten
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.11
      type: counter
      help: What a name has written to the disks, in KiB.
      indexes: *name
    - name: hwNameWaitTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.12
      type: counter
      help: The time that a name has waited for a CPU, in centiseconds.
      indexes: *name
    - name: hwNameOpenFiles
      oid: 1.3.6.1.4.1.8072.9999.9999.25.3.1.13
      type: gauge
      help: The open file descriptors of a name.
      indexes: *name

    - name: hwUserCount
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.3
      type: gauge
      help: The processes of a user, without zombies.
      indexes: &user
        - {labelname: user, type: DisplayString}
    - name: hwUserCpuTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.5
      type: counter
      help: The CPU time of a user, with its processes that have exited, in centiseconds.
      indexes: *user
    - name: hwUserRss
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.7
      type: gauge
      help: The sum of the resident set sizes of a user, in KiB.
      indexes: *user
    - name: hwUserSwap
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.9
      type: gauge
      help: The private memory of a user that is swapped out, in KiB.
      indexes: *user
    - name: hwUserRead
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.10
      type: counter
      help: What a user has read from the disks, in KiB.
      indexes: *user
    - name: hwUserWritten
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.11
      type: counter
      help: What a user has written to the disks, in KiB.
      indexes: *user
    - name: hwUserWaitTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.12
      type: counter
      help: The time that a user has waited for a CPU, in centiseconds.
      indexes: *user
    - name: hwUserOpenFiles
      oid: 1.3.6.1.4.1.8072.9999.9999.25.11.1.13
      type: gauge
      help: The open file descriptors of a user.
      indexes: *user

    - name: hwServiceCount
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.3
      type: gauge
      help: The processes of a service, without zombies.
      indexes: &service
        - {labelname: service, type: DisplayString}
    - name: hwServiceCpuTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.5
      type: counter
      help: The CPU time of a service, with its processes that have exited, in centiseconds.
      indexes: *service
    - name: hwServiceRss
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.7
      type: gauge
      help: The sum of the resident set sizes of a service, in KiB.
      indexes: *service
    - name: hwServiceSwap
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.9
      type: gauge
      help: The private memory of a service that is swapped out, in KiB.
      indexes: *service
    - name: hwServiceRead
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.10
      type: counter
      help: What a service has read from the disks, in KiB.
      indexes: *service
    - name: hwServiceWritten
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.11
      type: counter
      help: What a service has written to the disks, in KiB.
      indexes: *service
    - name: hwServiceWaitTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.12
      type: counter
      help: The time that a service has waited for a CPU, in centiseconds.
      indexes: *service
    - name: hwServiceOpenFiles
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.13
      type: gauge
      help: The open file descriptors of a service.
      indexes: *service
    - name: hwServiceThrottledTime
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.14
      type: counter
      help: The time that the CPU limit of a service has held it back, in centiseconds.
      indexes: *service
    - name: hwServiceMemLimit
      oid: 1.3.6.1.4.1.8072.9999.9999.25.12.1.15
      type: gauge
      help: The memory limit of a service, in KiB.
      indexes: *service

    - name: hwMemTotal
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.1
      type: gauge
      help: MemTotal, in KiB.
    - name: hwMemFree
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.2
      type: gauge
      help: MemFree, in KiB.
    - name: hwMemBuffers
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.3
      type: gauge
      help: Buffers, in KiB.
    - name: hwMemCached
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.4
      type: gauge
      help: Cached, in KiB.
    - name: hwMemShared
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.5
      type: gauge
      help: Shmem, which is part of Cached, in KiB.
    - name: hwMemAvailable
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.6
      type: gauge
      help: MemAvailable, in KiB.
    - name: hwMemSwapTotal
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.7
      type: gauge
      help: SwapTotal, in KiB.
    - name: hwMemSwapUsed
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.8
      type: gauge
      help: SwapTotal less SwapFree, in KiB.
    - name: hwMemArcReclaimable
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.9
      type: gauge
      help: The ZFS ARC above its floor, in KiB.
    - name: hwMemUsed
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.10
      type: gauge
      help: The memory that cannot be had back, in KiB.
    - name: hwMemUsedPercent
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.11
      type: gauge
      help: hwMemUsed as a share of hwMemTotal, in hundredths of a percent.
    - name: hwMemSlabReclaimable
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.13
      type: gauge
      help: SReclaimable, in KiB.
    - name: hwMemUnaccounted
      oid: 1.3.6.1.4.1.8072.9999.9999.25.6.18
      type: gauge
      help: hwMemTotal less all the pools, in KiB.

    - name: hwPagedIn
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.1
      type: counter
      help: Read from block devices, in KiB.
    - name: hwPagedOut
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.2
      type: counter
      help: Written to block devices, in KiB.
    - name: hwSwappedIn
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.3
      type: counter
      help: Read from swap, in KiB.
    - name: hwSwappedOut
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.4
      type: counter
      help: Written to swap, in KiB.
    - name: hwMajorFaults
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.5
      type: counter
      help: The page faults that had to wait for I/O.
    - name: hwOomKills
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.6
      type: counter
      help: The processes that the kernel has killed for lack of memory.
    - name: hwPressureSome
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.7
      type: gauge
      help: The share of the last minute in which some task waited for memory, in hundredths of a percent.
    - name: hwPressureFull
      oid: 1.3.6.1.4.1.8072.9999.9999.25.7.8
      type: gauge
      help: The share of the last minute in which all busy tasks waited for memory, in hundredths of a percent.

    - name: hwPoolSize
      oid: 1.3.6.1.4.1.8072.9999.9999.25.8.1.3
      type: gauge
      help: The size of a pool of memory, in KiB. No page is in two pools.
      indexes:
        - {labelname: pool, type: gauge}
      lookups:
        - {labels: [pool], labelname: pool, oid: 1.3.6.1.4.1.8072.9999.9999.25.8.1.2, type: DisplayString}

    - name: hwNodeTotal
      oid: 1.3.6.1.4.1.8072.9999.9999.25.9.1.2
      type: gauge
      help: The memory of a NUMA node, in KiB.
      indexes: &node
        - {labelname: node, type: gauge}
      lookups: &node_number
        - {labels: [node], labelname: node, oid: 1.3.6.1.4.1.8072.9999.9999.25.9.1.5, type: gauge}
    - name: hwNodeFree
      oid: 1.3.6.1.4.1.8072.9999.9999.25.9.1.3
      type: gauge
      help: The free memory of a NUMA node, in KiB.
      indexes: *node
      lookups: *node_number
    - name: hwNodeUsed
      oid: 1.3.6.1.4.1.8072.9999.9999.25.9.1.4
      type: gauge
      help: The total less the free memory of a NUMA node, so with cache, in KiB.
      indexes: *node
      lookups: *node_number

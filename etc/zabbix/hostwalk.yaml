# A template for Zabbix 6.0. Import it under Configuration > Templates, and link it to hosts that run
# hostwalk-agent and have an SNMPv2 or SNMPv3 interface. It needs no MIB file.
#
# Without the MIB, Zabbix shows a name that is not ASCII in hexadecimal.
zabbix_export:
  version: '6.0'
  groups:
    - uuid: 846977d1dfed4968bc5f8bdb363285bc
      name: Templates/Operating systems
  templates:
    - uuid: f03b5a0691cc459788df8f2b1a790450
      template: hostwalk by SNMP
      name: hostwalk by SNMP
      description: CPU, memory and I/O by process name, user and service, and the host's memory, from hostwalk-agent (HOSTWALK-MIB).
      groups:
        - name: Templates/Operating systems
      macros:
        - macro: '{$HOSTWALK.INTERVAL}'
          value: '1m'
          description: 'How often items are polled.'
        - macro: '{$HOSTWALK.DISCOVERY.INTERVAL}'
          value: '15m'
          description: 'How often names are discovered.'
        - macro: '{$HOSTWALK.NAME.MATCHES}'
          value: '.*'
          description: 'The names to discover, as a regular expression.'
        - macro: '{$HOSTWALK.NAME.NOT_MATCHES}'
          value: '^(cpuhp|idle_inject|kauditd|kdevtmpfs|khungtaskd|kthreadd|migration|oom_reaper|rcu_.*|watchdogd)$'
          description: 'The names to leave out, as a regular expression.'
        - macro: '{$HOSTWALK.NAME.KEEP}'
          value: '7d'
          description: 'How long the items of a name that has gone are kept.'
        - macro: '{$HOSTWALK.NAME.CPU.MAX}'
          value: '90'
          description: 'The CPU limit of a name, in percent of one CPU. For one name: {$HOSTWALK.NAME.CPU.MAX:"postgres"}.'
        - macro: '{$HOSTWALK.NAME.COUNT.MIN}'
          value: '0'
          description: 'The fewest processes of a discovered name. For one name: {$HOSTWALK.NAME.COUNT.MIN:"sshd"}.'
        - macro: '{$HOSTWALK.MEMORY.USED.WARN}'
          value: '90'
          description: 'Memory used, in percent, that is a warning.'
        - macro: '{$HOSTWALK.MEMORY.USED.CRIT}'
          value: '95'
          description: 'Memory used, in percent, that is critical.'
        - macro: '{$HOSTWALK.PRESSURE.MAX}'
          value: '10'
          description: 'The limit of full memory pressure, in percent.'
        - macro: '{$HOSTWALK.NODATA}'
          value: '5m'
          description: 'How long the agent may be silent. Keep it above the interval.'
      items:
        - uuid: b865523326a2487c9864a5d86172af76
          name: 'Agent version'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.1.1.0'
          key: 'hostwalk.version'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          trends: '0'
          value_type: CHAR
          description: 'The release of hostwalk-agent.'
          tags:
            - {tag: component, value: agent}
          triggers:
            - uuid: 1669842bcc0b47489da6cece3a2bb9a7
              expression: 'nodata(/hostwalk by SNMP/hostwalk.version,{$HOSTWALK.NODATA})=1'
              name: 'hostwalk-agent does not answer'
              priority: WARNING
              description: 'The host or hostwalk-agent is down, or the SNMP view hides .1.3.6.1.4.1.8072.9999.9999.25.'
        - uuid: af483d2d49924223af7bc2dcc3ed9620
          name: 'Process visibility'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.2.5.0'
          key: 'hostwalk.visibility'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          description: '1 if the agent sees every process; 2 if some are hidden from it, as by hidepid.'
          tags:
            - {tag: component, value: agent}
          triggers:
            - uuid: d47e91d7d960411e9cbb543677f4bd66
              expression: 'last(/hostwalk by SNMP/hostwalk.visibility)=2'
              name: 'Some processes are hidden from hostwalk-agent'
              priority: INFO
              description: 'The figures by name are incomplete.'
        - uuid: 7732bad9f0a248a2a328f9831aa66e2e
          name: 'Memory total'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.6.1.0'
          key: 'hostwalk.memory.total'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          units: B
          description: 'MemTotal.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['1024']
          tags:
            - {tag: component, value: memory}
        - uuid: 771c719e2249426e9b700af764a39ab1
          name: 'Memory used'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.6.10.0'
          key: 'hostwalk.memory.used'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          units: B
          description: 'The memory that cannot be had back: reclaimable cache is not counted.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['1024']
          tags:
            - {tag: component, value: memory}
        - uuid: fcba29c20ad14ca6a057cbb5b0feb06c
          name: 'Memory used, percent'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.6.11.0'
          key: 'hostwalk.memory.used.percent'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          value_type: FLOAT
          units: '%'
          description: 'Memory used as a share of the total.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['0.01']
          tags:
            - {tag: component, value: memory}
          triggers:
            - uuid: dd037734a25542a39b3b3862f88f12ab
              expression: 'min(/hostwalk by SNMP/hostwalk.memory.used.percent,5m)>{$HOSTWALK.MEMORY.USED.CRIT}'
              name: 'Memory is nearly exhausted'
              priority: HIGH
              description: 'Over {$HOSTWALK.MEMORY.USED.CRIT}% for 5 minutes.'
            - uuid: fd48c56bc6a34d9186841b2a148c9345
              expression: 'min(/hostwalk by SNMP/hostwalk.memory.used.percent,5m)>{$HOSTWALK.MEMORY.USED.WARN}'
              name: 'Memory use is high'
              priority: WARNING
              description: 'Over {$HOSTWALK.MEMORY.USED.WARN}% for 5 minutes.'
              dependencies:
                - name: 'Memory is nearly exhausted'
                  expression: 'min(/hostwalk by SNMP/hostwalk.memory.used.percent,5m)>{$HOSTWALK.MEMORY.USED.CRIT}'
        - uuid: c62c4ef2e14844c8ab94ce2a32f94954
          name: 'Swap total'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.6.7.0'
          key: 'hostwalk.swap.total'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          units: B
          description: 'SwapTotal.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['1024']
          tags:
            - {tag: component, value: memory}
        - uuid: 4735767650a747b58ceeccc890ac6a35
          name: 'Swap used'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.6.8.0'
          key: 'hostwalk.swap.used'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          units: B
          description: 'SwapTotal less SwapFree.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['1024']
          tags:
            - {tag: component, value: memory}
        - uuid: 22c1dbe52b0a4ed1a784a61832b44b27
          name: 'Memory pressure, some'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.7.7.0'
          key: 'hostwalk.pressure.some'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          value_type: FLOAT
          units: '%'
          description: 'The share of the last minute in which some task waited for memory. Needs a kernel with PSI.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['0.01']
          tags:
            - {tag: component, value: memory}
        - uuid: e92e1d95109e48559ae04954a6f60772
          name: 'Memory pressure, full'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.7.8.0'
          key: 'hostwalk.pressure.full'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          value_type: FLOAT
          units: '%'
          description: 'The share of the last minute in which all tasks that had work waited for memory. Needs a kernel with PSI.'
          preprocessing:
            - type: MULTIPLIER
              parameters: ['0.01']
          tags:
            - {tag: component, value: memory}
          triggers:
            - uuid: cc04ccb1801a40d4a2021da6680f8c15
              expression: 'min(/hostwalk by SNMP/hostwalk.pressure.full,5m)>{$HOSTWALK.PRESSURE.MAX}'
              name: 'Work is stalled waiting for memory'
              priority: AVERAGE
              description: 'Stalled over {$HOSTWALK.PRESSURE.MAX}% of the time for 5 minutes.'
        - uuid: 634ef936a25f4264a5d8811e2e5f74d1
          name: 'OOM kills since boot'
          type: SNMP_AGENT
          snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.7.6.0'
          key: 'hostwalk.oom.kills'
          delay: '{$HOSTWALK.INTERVAL}'
          history: 7d
          description: 'The processes that the kernel has killed for lack of memory.'
          tags:
            - {tag: component, value: memory}
          triggers:
            - uuid: 796b34cf6a3247aaa19e1a8b04e9c06d
              expression: 'last(/hostwalk by SNMP/hostwalk.oom.kills)>min(/hostwalk by SNMP/hostwalk.oom.kills,30m)'
              name: 'The kernel killed a process for lack of memory'
              priority: AVERAGE
              description: 'It clears 30 minutes after the last kill.'
      discovery_rules:
        - uuid: 8e765f1793f1400aa3e53ae4a4ba9804
          name: Process names
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#NAME},.1.3.6.1.4.1.8072.9999.9999.25.3.1.2]'
          key: hostwalk.name.discovery
          delay: '{$HOSTWALK.DISCOVERY.INTERVAL}'
          lifetime: '{$HOSTWALK.NAME.KEEP}'
          description: The rows of hwNameTable. A name's items are unsupported while the agent has no row for it.
          filter:
            evaltype: AND
            conditions:
              - macro: '{#NAME}'
                value: '{$HOSTWALK.NAME.MATCHES}'
                formulaid: A
              - macro: '{#NAME}'
                value: '{$HOSTWALK.NAME.NOT_MATCHES}'
                operator: NOT_MATCHES_REGEX
                formulaid: B
          item_prototypes:
            - uuid: e15aec4792724b2fb7ff3f5d19eac8cd
              name: '{#NAME}: CPU'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.3.1.6.{#SNMPINDEX}'
              key: 'hostwalk.name.cpu["{#NAME}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: '%'
              description: 'A share of one CPU, so it can exceed 100%. Processes that have exited are included.'
              preprocessing:
                - type: MULTIPLIER
                  parameters: ['0.01']
              tags:
                - {tag: component, value: cpu}
                - {tag: name, value: '{#NAME}'}
              trigger_prototypes:
                - uuid: 8d52bdc653fb4edba8592b00fefa8f42
                  expression: 'min(/hostwalk by SNMP/hostwalk.name.cpu["{#NAME}"],15m)>{$HOSTWALK.NAME.CPU.MAX:"{#NAME}"}'
                  name: '{#NAME}: CPU use is high'
                  priority: WARNING
                  description: 'Over its limit for 15 minutes.'
            - uuid: 8747e6f950594fe7973a4b005d38b073
              name: '{#NAME}: Processes'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.3.1.3.{#SNMPINDEX}'
              key: 'hostwalk.name.count["{#NAME}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              description: 'The processes of this name, without zombies.'
              tags:
                - {tag: component, value: process}
                - {tag: name, value: '{#NAME}'}
              trigger_prototypes:
                - uuid: d4b97826d2ec400eaeefe9165240d94e
                  expression: 'max(/hostwalk by SNMP/hostwalk.name.count["{#NAME}"],#2)<{$HOSTWALK.NAME.COUNT.MIN:"{#NAME}"}'
                  name: '{#NAME}: Too few processes'
                  priority: AVERAGE
                  description: 'Fewer than its minimum at two polls in a row.'
            - uuid: 293e2558c62c4a1e815d417cea8b9ba3
              name: '{#NAME}: RSS'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.3.1.7.{#SNMPINDEX}'
              key: 'hostwalk.name.rss["{#NAME}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              units: B
              description: 'The sum of the resident set sizes. A shared page counts once for each process that has it.'
              preprocessing:
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: memory}
                - {tag: name, value: '{#NAME}'}
            - uuid: 45061d7f8b234f0bbd4e9c69d02660a7
              name: '{#NAME}: Disk reads'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.3.1.10.{#SNMPINDEX}'
              key: 'hostwalk.name.read["{#NAME}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'Bps'
              description: 'What reaches the disks, so without reads from the cache.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: storage}
                - {tag: name, value: '{#NAME}'}
            - uuid: 22bbe6b290d345e38bf2d81c5009c4a7
              name: '{#NAME}: Disk writes'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.3.1.11.{#SNMPINDEX}'
              key: 'hostwalk.name.write["{#NAME}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'Bps'
              description: 'What reaches the disks.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: storage}
                - {tag: name, value: '{#NAME}'}
        - uuid: 11eefd9c86804494bb26a9c342cca0bd
          name: Users
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#USER},.1.3.6.1.4.1.8072.9999.9999.25.11.1.2]'
          key: hostwalk.user.discovery
          delay: '{$HOSTWALK.DISCOVERY.INTERVAL}'
          lifetime: '{$HOSTWALK.NAME.KEEP}'
          description: The rows of hwUserTable.
          item_prototypes:
            - uuid: 8714b0c7e87343afa86d83026176e29c
              name: 'User {#USER}: CPU'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.11.1.6.{#SNMPINDEX}'
              key: 'hostwalk.user.cpu["{#USER}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: '%'
              description: 'A share of one CPU. Processes that have exited are included.'
              preprocessing:
                - type: MULTIPLIER
                  parameters: ['0.01']
              tags:
                - {tag: component, value: cpu}
                - {tag: user, value: '{#USER}'}
            - uuid: 22191aa7a6c942dba588a9cd7431da41
              name: 'User {#USER}: RSS'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.11.1.7.{#SNMPINDEX}'
              key: 'hostwalk.user.rss["{#USER}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'B'
              description: 'The sum of the resident set sizes.'
              preprocessing:
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: memory}
                - {tag: user, value: '{#USER}'}
            - uuid: ea24d5d71e1e4643a96b57ac2d9da54e
              name: 'User {#USER}: Disk reads'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.11.1.10.{#SNMPINDEX}'
              key: 'hostwalk.user.read["{#USER}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'Bps'
              description: 'What reaches the disks, so without reads from the cache.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: storage}
                - {tag: user, value: '{#USER}'}
            - uuid: 8109f727232543e9a183a32b9a454229
              name: 'User {#USER}: Disk writes'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.11.1.11.{#SNMPINDEX}'
              key: 'hostwalk.user.write["{#USER}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'Bps'
              description: 'What reaches the disks.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: storage}
                - {tag: user, value: '{#USER}'}
        - uuid: 36103036288449c2b7f53eaf2cf73dc2
          name: Services
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#SERVICE},.1.3.6.1.4.1.8072.9999.9999.25.12.1.2]'
          key: hostwalk.service.discovery
          delay: '{$HOSTWALK.DISCOVERY.INTERVAL}'
          lifetime: '{$HOSTWALK.NAME.KEEP}'
          description: The rows of hwServiceTable.
          item_prototypes:
            - uuid: b3a7a14e2abd48299023e19a480c871f
              name: 'Service {#SERVICE}: CPU'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.12.1.6.{#SNMPINDEX}'
              key: 'hostwalk.service.cpu["{#SERVICE}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: '%'
              description: 'A share of one CPU. Processes that have exited are included.'
              preprocessing:
                - type: MULTIPLIER
                  parameters: ['0.01']
              tags:
                - {tag: component, value: cpu}
                - {tag: service, value: '{#SERVICE}'}
            - uuid: 6e83e76234a94182807e2c21e0c14b4d
              name: 'Service {#SERVICE}: RSS'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.12.1.7.{#SNMPINDEX}'
              key: 'hostwalk.service.rss["{#SERVICE}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'B'
              description: 'The sum of the resident set sizes.'
              preprocessing:
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: memory}
                - {tag: service, value: '{#SERVICE}'}
            - uuid: 365a373f3700493bb78233e24ca40e1b
              name: 'Service {#SERVICE}: Disk reads'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.12.1.10.{#SNMPINDEX}'
              key: 'hostwalk.service.read["{#SERVICE}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'Bps'
              description: 'What reaches the disks, so without reads from the cache.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: storage}
                - {tag: service, value: '{#SERVICE}'}
            - uuid: 601fb9a49cb6400cbd6ab9f9b6138134
              name: 'Service {#SERVICE}: Disk writes'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.12.1.11.{#SNMPINDEX}'
              key: 'hostwalk.service.write["{#SERVICE}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: 'Bps'
              description: 'What reaches the disks.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
                - type: MULTIPLIER
                  parameters: ['1024']
              tags:
                - {tag: component, value: storage}
                - {tag: service, value: '{#SERVICE}'}
            - uuid: cc789b3b7c6f4865a611166ca4f6d5fe
              name: 'Service {#SERVICE}: Throttled'
              type: SNMP_AGENT
              snmp_oid: '.1.3.6.1.4.1.8072.9999.9999.25.12.1.14.{#SNMPINDEX}'
              key: 'hostwalk.service.throttled["{#SERVICE}"]'
              delay: '{$HOSTWALK.INTERVAL}'
              history: 7d
              value_type: FLOAT
              units: '%'
              description: 'The time that its CPU limit held it back. It needs the CPU controller of cgroup v2.'
              preprocessing:
                - type: CHANGE_PER_SECOND
                  parameters: ['']
              tags:
                - {tag: component, value: cpu}
                - {tag: service, value: '{#SERVICE}'}

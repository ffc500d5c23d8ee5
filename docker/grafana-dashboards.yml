apiVersion: 1
providers:
  - {name: Slotless, type: file, options: {path: /dashboards}}

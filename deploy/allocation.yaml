# kubectl create --filename deploy/allocation.yaml --output yaml
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        agones.dev/fleet: fogline
  metadata:
    annotations:
      # Each player's key is what `fogline key` prints. Leave this out to let anyone sit anywhere.
      fogline/seats: '{"FRA": "ANNS_KEY", "ESP": "BOBS_KEY"}'

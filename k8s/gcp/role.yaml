title: Baler
description: What Baler does in its bucket.
stage: GA
includedPermissions:
  - storage.objects.create
  - storage.objects.delete
  - storage.objects.get
  - storage.objects.list
  - storage.objects.move

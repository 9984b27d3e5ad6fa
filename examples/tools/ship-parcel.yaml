name: ship_parcel
description: Orders a pick-up for one parcel.
inputSchema:
  type: object
  properties:
    sender: { $ref: "#/$defs/Address" }
    recipient: { $ref: "#/$defs/Address" }
    service:
      type: string
      enum: [standard, express]
      description: Standard if left out.
  required: [sender, recipient]
  $defs:
    Address:
      type: object
      properties:
        street: { type: string }
        city: { type: string }
      required: [street, city]

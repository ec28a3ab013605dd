"""A spread of things that people look for. A picture that fits many of them fits any query a little."""

TYPICAL_QUERIES = (
    """
a football match, rowing, skateboarding, a workout, hiking, a concert, singing, a graduation, a funeral, a lecture,
shopping, gardening, welding, painting a wall, baking, a haircut, reading a book, a picnic, cleaning, sleeping,
in an office, in a bedroom, in a factory, at an airport, on a beach, in a market, on a farm, at a stadium, in a library,
a street at night, mountains, a river, a desert, fog, a sunset, rain, a meadow, a harbour, ruins, a tower,
a toddler, a family, a police officer, a musician, two friends, a chef, a runner, a face, hands, a queue,
cows, a cat, swans, a rabbit, a spider, a deer, a fish, a fox, chickens, a seal,
a bus, a tractor, a helicopter, a ferry, a scooter, a crane, a tram, an engine, a racing car, a van,
bread, soup, apples, coffee, noodles, cheese, a salad, wine, ice cream, vegetables,
a laptop, a chair, candles, a door, a ladder, shoes, a clock, a toy, tools, a map, a parcel, a chart, fabric, a logo
""".replace("\n", " ")
    .strip()
    .split(", ")
)

<alto><Layout><Page/></Layout></alto>
